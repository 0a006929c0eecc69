"""Fuzz the reader: any file must be read or refused, without a traceback or a hang.

    pip install atheris
    python benchmarks/fuzz_reader.py CORPUS -max_total_time=180 -timeout=10 -max_len=2000

CORPUS is a folder, which is seeded with a small file of each layout. An input's first byte
chooses the options. libFuzzer saves an input that fails; give that file in place of the folder to
run it again.
"""

import sys
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["sgmlvq"]):
    from sgmlvq.errors import InputError
    from sgmlvq.options import CohortOptions, ReadOptions
    from sgmlvq.read.single import digest
    from sgmlvq.read.tables import read_cohort, read_study

FOLDER = tempfile.TemporaryDirectory()
TABLE, SHEET = Path(FOLDER.name, "table"), Path(FOLDER.name, "sheet")
OPTIONS = [
    {},
    {"label": "class"},
    {"label": "class", "samples": str(SHEET)},
    {"label": "class", "recode": ("0=low", "a:ND=1", "x=y"), "where": ("class!=x",)},
    {"label": "class", "group": "(*)1", "decimal": ",", "drop": ("b*",)},
    {"label": "class", "id": "id", "keep": ("a",), "batch": "b"},
]
ROWS = "s1,1.5,<LOD,x\ns2,2+,1:40,y\ns3,7.5 H,5 mg/L,x\ns4,0,ND,y\n"
PROBES = "a\t1.5\t2\t0\t4\nb\t5\tNA\t7\t8\n"
NAMES = "\ts1\ts2\ts3\ts4\n"
SEEDS = [
    f"Title\n\nid,a,b,class\n,mg/L,,\n{ROWS}Total,9,,\n",
    'id;a;b;class\n"s1";1,5;1.250,5;x\ns2;0,125;3;y\n',
    f"gene{NAMES}class\tx\ty\tx\ty\n{PROBES}",
    f"#1.3\n2\t4\t0\t1\nid{NAMES}class\tx\ty\tx\ty\n{PROBES}",
    f"\tClass\tx\ty\tx\ty\nid\tname{NAMES}0\ta\t1\t2\t3\t4\n",
    "@relation r\n@attribute a real\n@attribute class {x,y}\n@data\n1,x\n?,y\n",
    "^HEADER\n^TABLE_BEGIN\n\t\tSeqId\ta\tb\nSampleId\tclass\t\t\t\ns1\tx\t\t1\t2\n",
    "!Sample_characteristics_ch1\tclass: x\tclass: y\tclass: x\t\n"
    f"!series_matrix_table_begin\nID_REF{NAMES}{PROBES}!series_matrix_table_end\n",
    "#METABOLOMICS WORKBENCH\nSUBJECT_SAMPLE_FACTORS\t-\ts1\tclass:x\tage=5\n"
    f"MS_METABOLITE_DATA_START\nSamples{NAMES}{PROBES}MS_METABOLITE_DATA_END\n",
    "SampleID,Assay,Panel,NPX,class\ns1,a,P,1,x\ns1,b,P,2,x\ns2,a,P,3,y\ns2,b,P,4,y\n",
    "Protein IDs,LFQ intensity s1,LFQ intensity s2,Reverse\na,0,200,\nb,300,400,+\n",
]


def read(data: bytes) -> None:
    """Read one input as `inspect`, `run` and `predict` would."""
    given = OPTIONS[sum(data[:1]) % len(OPTIONS)]
    TABLE.write_bytes(data[1:])
    options = ReadOptions(**given)
    with suppress(InputError):
        table = read_study(TABLE, options)
        digest(table)
        assert table.values.shape == (len(set(table.samples)), len(set(table.features)))
        features = {name: table.levels.get(name) for name in table.features[:2]}
        read_cohort(TABLE, CohortOptions(**given), features, table.reading)


if __name__ == "__main__":
    warnings.simplefilter("error", RuntimeWarning)
    SHEET.write_text("id,class\ns1,x\ns2,y\ns3,x\ns4,y\n")
    if not (corpus := Path(sys.argv[1])).exists():
        corpus.mkdir()
        for i, seed in enumerate(SEEDS):
            for choice in range(len(OPTIONS)):
                (corpus / f"seed-{i}-{choice}").write_bytes(bytes([choice]) + seed.encode())
    atheris.Setup(sys.argv, read)
    atheris.Fuzz()
