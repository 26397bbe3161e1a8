"""Synthetic drugs and diseases in each publisher's format, with the real files' edge cases."""

import gzip
import random
import shutil
import zipfile

import pytest

from pyrepurpose.ingest.knowledge.catalog import list_public_files

# name: DrugCentral id, DrugBank id, PubChem id, SMILES, mechanism targets, side effects
DRUGS = {
    "aspirin": (1, "DB00945", 2244, "CC(=O)Oc1ccccc1C(=O)O", [1, 2], "Nausea Rash Asthma"),
    "ibuprofen": (2, "DB01050", 3672, "CC(C)Cc1ccc(cc1)C(C)C(=O)O", [2], "Nausea Rash Oedema Pain"),
    "metformin": (3, "DB00331", 4091, "CN(C)C(=N)NC(N)=N", [3], "Nausea Acidosis"),
    "salbutamol": (4, "DB01001", 2083, "CC(C)(C)NCC(O)c1ccc(O)c(CO)c1", [4], "Tremor"),
    "atenolol": (5, "DB00335", 2249, "CC(C)NCC(O)COc1ccc(CC(N)=O)cc1", [4, 5], "Pain Fatigue"),
    "allopurinol": (6, "DB00437", 2094, "O=c1[nH]cnc2[nH]ncc12", [], ""),
    "colchicine": (7, "DB01394", 6167, "C1CC(", [5], "Nausea Fatigue"),
}
# MeSH name: MeSH id, Disease Ontology term and parent, CUI, genes, articles by symptom
DISEASES = {
    "Asthma": ("D001249", 11, 1, "C0004096", [4, 5], {"Cough": 9, "Dyspnea": 4}),
    "Bronchitis": ("D001991", 12, 1, "C0006277", [4], {"Cough": 3, "Fever": 2}),
    "Gout": ("D006073", 21, 2, "C0018099", [1], {"Pain": 5, "Fever": 1}),
    "Diabetes Mellitus, Type 2": ("D003924", 22, 2, "C0011860", [3], {"Thirst": 7}),
    "Hypertension": ("D006973", 31, 4, "C0020538", [], {"Pain": 1, "Dyspnea": 1}),
}
TREATS = [
    ("aspirin", "Gout"),
    ("allopurinol", "Gout"),
    ("metformin", "Diabetes Mellitus, Type 2"),
    ("salbutamol", "Asthma"),
    ("atenolol", "Hypertension"),
]
ONLY_IN_SIDER = ("metformin", "Bronchitis")


def _generate_sequences():
    rng = random.Random(0)
    by_number = {n: "".join(rng.choices("ACDEFGHIKLMNPQRSTVWY", k=40 + 9 * n)) for n in range(1, 6)}
    by_number[2] = by_number[1][:20] + "WW" + by_number[1][20:]  # a homologue, with a gap
    return {f"P0000{n}": sequence for n, sequence in by_number.items()}


SEQUENCES = _generate_sequences()


def format_table(header, rows, separator="\t"):
    lines = [header.split(",")] * bool(header) + list(rows)
    return "".join(separator.join(map(str, line)) + "\n" for line in lines)


def format_obo(terms):
    stanzas = "".join("\n[Term]\n" + "\n".join(tags) + "\n" for tags in terms)
    return f"format-version: 1.2\ndata-version: x/releases/2024-01-31/x.obo\nontology: x\n{stanzas}"


def build_drug_files():
    drugs = [(name, *facts) for name, facts in DRUGS.items()]
    targets = [(n, i, f"P0000{p}", "", 1, "Homo sapiens") for n, i, *_, ps, _ in drugs for p in ps]
    targets += [
        ("ibuprofen", 2, "P00003|P00004", 7, "", "Homo sapiens"),  # assay hits beside a mechanism
        ("allopurinol", 6, "P00001", 4, "", "Homo sapiens"),  # too weak
        ("allopurinol", 6, "P00002", 9, 1, "Rattus norvegicus"),
    ]
    effects = [
        (f"CID1{cid:08}", f"CID0{cid:08}", "C0", kind, "C0", term + "s" * (kind == "LLT"))
        for *_, cid, _, _, terms in [*drugs, (999, None, None, "Rash")]
        for term in terms.split()
        for kind in ("LLT", "PT", "PT")
    ]
    drug, disease = ONLY_IN_SIDER
    cui = DISEASES[disease][3]
    return {
        "drugcentral_structure": format_table(
            "SMILES,InChIKey,ID,INN", [(s, f"KEY{i}", i, n) for n, i, _, _, s, *_ in drugs]
        ),
        "drugcentral_target": format_table(
            "DRUG_NAME,STRUCT_ID,ACCESSION,ACT_VALUE,MOA,ORGANISM", targets
        ),
        "drugcentral_identifier": format_table(
            "DRUG_ID,DRUG_NAME,ID_TYPE,IDENTIFIER",
            [
                (i, f'"{name}"', *pair)
                for name, i, drugbank_id, cid, *_ in drugs
                for pair in [
                    ("DRUGBANK_ID", drugbank_id),
                    ("PUBCHEM_CID", cid),
                    ("UMLSCUI", f"C900{i}"),
                ]
            ],
        ),
        "drugbank_vocabulary": format_table(
            "DrugBank ID,Accession Numbers,Common name,Synonyms,Standard InChI Key",
            [
                (drugbank_id, f"DB9000{i}", name.title(), "", f"KEY{i}")
                for name, i, drugbank_id, *_ in drugs
            ],
            ",",
        ),
        "drugbank_drug": format_table(
            "drugbank_id,name,groups,inchikey,inchi",
            [("DB00898", "Ethanol", "approved", "", "InChI=1S/C2H6O/c1-2-3/h3H,2H2,1H3")],
        ),
        "drugbank_protein": format_table(
            "drugbank_id,category,uniprot_id,organism,known_action",
            [
                ("DB90003", "target", "P00003", "Human", "yes"),  # metformin's earlier id
                ("DB00331", "enzyme", "P00001", "Human", "yes"),
            ],
        ),
        "drugbank_pubchem": format_table(
            "drugbank_id,pubchem_id", [("DB00945", 999), ("DB01050", 999)]
        ),  # a fragment
        "sider_effect": format_table("", effects),
        "sider_name": format_table("", [("CID100002244", "aspirin"), ("CID100000999", "trans")]),
        "sider_indication": format_table(
            "", [(f"CID1{DRUGS[drug][2]:08}", cui, "NLP_indication", disease, "PT", cui, disease)]
        ),
        "uniprot": "".join(
            f">sp|{protein}|X_HUMAN\n{sequence[:30]}\n{sequence[30:]}\n"
            for protein, sequence in SEQUENCES.items()
        ),
    }


def build_disease_files():
    diseases = [(name, *facts) for name, facts in DISEASES.items()]
    records = "".join(
        f"<DescriptorRecord><DescriptorUI>{mesh}</DescriptorUI><DescriptorName><String>{name}"
        f"</String></DescriptorName><TreeNumberList><TreeNumber>{tree}</TreeNumber>"
        "</TreeNumberList></DescriptorRecord>"
        for name, mesh, tree in [
            *((d[0], d[1], "C01") for d in diseases),
            ("Lung", "D008168", "A04"),
        ]
    )
    terms = [
        ["id: DOID:4", "name: disease"],
        ["id: DOID:1", "name: airway disorder", "is_a: DOID:4 ! disease"],
        ["id: DOID:2", "name: metabolic disorder", "is_a: DOID:4 ! disease"],
        ["id: DOID:99", "name: obsolete wheeze", "xref: MESH:D001249", "is_obsolete: true"],
    ]
    terms += [
        [
            f"id: DOID:{t}",
            f"name: {n}",
            f"xref: MESH:{m}",
            f"xref: OMIM:{t}",
            f"is_a: DOID:{parent}",
        ]
        for n, m, t, parent, *_ in diseases
    ]
    genes = [(g, f"G{g}", f"umls:{cui}", n, 0.5) for n, *_, cui, gs, _ in diseases for g in gs]
    return {
        "mesh": f"<?xml version='1.0'?><DescriptorRecordSet>{records}</DescriptorRecordSet>",
        "doid": format_obo(terms),
        "hgnc": format_table(
            "symbol,prev_symbol,entrez_id,uniprot_ids",
            [(f"G{n}", f"OLD{n}", n, f"P0000{n}") for n in range(1, 6)],
        ),
        "hpo_term": format_obo(
            [["id: HP:1", "name: any"]]
            + [[f"id: HP:{n}", f"name: sign {n}", "is_a: HP:1"] for n in (2, 3)]
        ),
        "hpo_annotation": "#version: 2025-01-16\n"
        + format_table(
            "database_id,disease_name,qualifier,hpo_id,frequency,aspect",
            [
                (f"OMIM:{term}", "x", qualifier, f"HP:{sign}", "", "P")
                for term, qualifier, sign in [(11, "", 2), (12, "", 2), (21, "", 3), (21, "NOT", 2)]
            ],
        ),
        "hpo_gene": format_table(
            "ncbi_gene_id,gene_symbol,disease_id", [("NCBIGene:4", "G4", "OMIM:11")]
        ),
        "hsdn_symptom": format_table(
            "MeSH Symptom Term,MeSH Disease Term,PubMed occurrence",
            [(symptom, d[0], n) for d in diseases for symptom, n in d[-1].items()],
        ),
        "hsdn_disease": format_table(
            "MeSH Disease Term,MeSH Disease ID", [d[:2] for d in diseases]
        ),
        "disgenet": format_table(
            "geneId,geneSymbol,diseaseId,diseaseName,score",
            [*genes, (1, "G1", "umls:C7777777", "Unheard-of syndrome", 0.5)],
        ),
        "diseases_gene": format_table(
            "", [("ENSP1", "OLD1", "DOID:21", "Gout", "KW", "CURATED", 4)]
        ),
        "ndfrt_disease": format_table("", [("N1", d[4], "M1", d[1], d[0]) for d in diseases]),
    }


def build_indication_files():
    nodes = [(name, f"C900{facts[0]}", "drug") for name, facts in DRUGS.items()]
    nodes += [(name, facts[3], "disease") for name, facts in DISEASES.items()]
    node_ids = {name: index for index, (name, *_) in enumerate(nodes)}
    edges = [(node_ids[a], node_ids[b])[:: (-1) ** index] for index, (a, b) in enumerate(TREATS)]
    return {
        "ndfrt_node": format_table(
            "index,UMLS_CUI,type", [(node_ids[n], *rest) for n, *rest in nodes]
        ),
        "ndfrt_edge": format_table("", edges, " "),
        "lrssl": format_table(",Gout,Asthma", [("Colchicine", 1, 0), ("Salbutamol", 0, 1)]),
        "pharmacotherapydb": format_table(
            "doid_id,drugbank_id,disease,drug,category",
            [
                ("DOID:21", "DB01050", "gout", "Ibuprofen", "SYM"),
                ("DOID:11", "DB00335", "asthma", "Atenolol", "NOT"),
            ],
        ),
    }


@pytest.fixture(scope="session")
def knowledge_directory(tmp_path_factory):
    """The output directory of `fetch knowledge --non-commercial`."""
    directory = tmp_path_factory.mktemp("publishers")
    contents = build_drug_files() | build_disease_files() | build_indication_files()
    for file in list_public_files():
        path, content = directory / file.download_path, contents[file.table].encode()
        path.parent.mkdir(exist_ok=True)
        if path.suffix == ".zip":
            with zipfile.ZipFile(path, "w") as archive:
                archive.writestr("drugbank vocabulary.csv", content)
        else:
            path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    return directory


@pytest.fixture(scope="session")
def sequences():
    return SEQUENCES


@pytest.fixture(scope="session")
def knowledge_database(create_cli, knowledge_directory):
    """Every source, loaded and refreshed. Tests that write use `knowledge_database_copy`."""
    cli = create_cli()
    cli("load", "knowledge", knowledge_directory)
    cli("refresh")
    return cli


@pytest.fixture
def knowledge_database_copy(knowledge_database, cli):
    shutil.copy(knowledge_database.path, cli.path)
    return cli


@pytest.fixture
def write_text_file(tmp_path):
    """Return a function that writes lines, separated by " / ", to a file."""

    def write(content, name="file.csv"):
        (tmp_path / name).write_text(content.replace(" / ", "\n") + "\n", encoding="utf-8")
        return tmp_path / name

    return write
