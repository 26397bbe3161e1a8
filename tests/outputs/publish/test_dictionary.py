from pyrepurpose.outputs.publish.dictionary import GENERATE_COMMAND, render_data_dictionary
from tests.support.paths import ROOT_DIRECTORY


def test_data_dictionary_is_current():
    page = (ROOT_DIRECTORY / "docs" / "data-dictionary.md").read_text(encoding="utf-8")
    is_current = page == render_data_dictionary() + "\n"  # avoids pytest's slow diff of long text
    assert is_current, GENERATE_COMMAND
