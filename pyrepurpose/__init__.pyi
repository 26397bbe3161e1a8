from pyrepurpose.api import Database as Database
from pyrepurpose.api import DemoReport as DemoReport
from pyrepurpose.api import LoadReport as LoadReport
from pyrepurpose.api import PublicationReport as PublicationReport
from pyrepurpose.api import ResultSet as ResultSet
from pyrepurpose.api import StageReport as StageReport
from pyrepurpose.api import StepAttrition as StepAttrition
from pyrepurpose.api import UnknownTerm as UnknownTerm
from pyrepurpose.api import UserError as UserError

__version__: str
