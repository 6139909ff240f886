import datetime
import decimal
import json
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from geea_pyg import InputError, ReadOptions, load_pair
from geea_pyg.io import files, read_pair

HEADER = ["member_no", "name", "born", "fee"]
ROWS = [
    ["71", "Zoé Hart", "1961-03-28", "12.5"],
    ["8", "Pell Dray", "1977-11-02", "7"],
    ["93", "Ida Voss", "1984-07-19", "30"],
]
FACTS = (
    sorted(row[0] for row in ROWS),
    set(),
    {(row[0], *cell) for row in ROWS for cell in zip(HEADER[1:], row[1:], strict=True)},
)
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
LAYOUTS = {
    "plain": [HEADER, *ROWS],
    "reversed": [row[::-1] for row in (HEADER, *ROWS)],
    "title": [["Members, 2024"], [], HEADER, *ROWS],
    "details": [["Exported:", "2024-05-01"], ["Source:", "Club"], HEADER, *ROWS],
    "groups": [["Person", "", "", "Money"], HEADER, *ROWS],
    "units": [HEADER, ["", "", "", "€"], *ROWS],
    "gaps": [HEADER, ROWS[0], [], ["", "", "", ""], *ROWS[1:]],
    "total": [HEADER, *ROWS, [], ["Total", "", "", "49.5"], ["Source: the club"]],
    "bare total": [HEADER, *ROWS, ["", "", "", "49.5"]],
    "margin": [[], *(["", *row] for row in (HEADER, *ROWS))],
    "two pages": [HEADER, ROWS[0], HEADER, *ROWS[1:]],
    "index": [["", *HEADER], *([str(number), *row] for number, row in enumerate(ROWS))],
}


def csv(rows, separator=","):
    return "".join(separator.join(f'"{cell}"' if separator in cell else cell for cell in row) + "\n" for row in rows)


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"strings_to_numbers": True, "default_date_format": "d/m/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, [datetime.date.fromisoformat(x) if x.count("-") == 2 else x for x in row])
    return path


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_table_is_found_among_titles_and_totals(read, tmp_path, layout):
    rows = LAYOUTS[layout]
    for graph in (read("a.csv", csv(rows)), read("a.txt", csv(rows, ";")), read(workbook(tmp_path / "a.xlsx", a=rows))):
        assert graph.facts == FACTS
        assert ("left out" in graph.notes) == (layout not in ("plain", "reversed", "gaps", "margin"))


def test_a_firm_called_total_is_no_total(read):
    assert len(read("a.csv", "name,staff\nShell,90\nEni,30\nTotal,100\n").ids) == 3
    assert len(read("a.csv", "name,staff\nShell,90\nEni,30\nTotal,120\n").ids) == 2


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps(RECORDS)),
        ("a.json", json.dumps({"count": 3, "results": RECORDS})),
        ("a.json", pd.DataFrame(RECORDS).to_json()),
        ("a.json", pd.DataFrame(RECORDS).to_json(orient="split")),
        ("a.json", json.dumps([HEADER, *ROWS])),
        ("a.json", json.dumps({row["member_no"]: {key: row[key] for key in HEADER[1:]} for row in RECORDS})),
        ("a.json", "\n".join(map(json.dumps, RECORDS))),
        ("a.jsonl", "\r\n\r\n".join(map(json.dumps, RECORDS))),
        ("attractions.csv", csv([HEADER, *ROWS])),
        ("attributes.csv", csv([HEADER, *ROWS])),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_other_forms_of_the_same_table(read, name, content):
    assert read(name, content).facts == FACTS


def test_json_values_keep_their_spelling_and_nesting(read):
    text = '[{"_id": {"$oid": "5f"}, "price": 1.50, "tags": ["a", "b"], "home": {"town": "Hull"}, "sold": null}]'
    assert {row[1:] for row in read("a.json", text).values} == {
        ("price", "1.50"),
        ("tags", "a"),
        ("tags", "b"),
        ("home.town", "Hull"),
    }


@pytest.mark.parametrize(
    ("content", "ids", "keys"),
    [
        ("customer_id,first,last\n4,Ida,Voss\n9,Joe,Voss\n", ["4", "9"], {"first", "last"}),
        (
            "first,last,born,town\nIda,Voss,1961,Hull\nIda,Dray,1977,York\n",
            ["1", "2"],
            {"first", "last", "born", "town"},
        ),
        ("name,KundenNr\nIda,40\nJoe,7\n", ["40", "7"], {"name"}),
        ("name,ref\nIda,x\nJoe,y\n", ["x", "y"], {"name"}),
        ("town,wer\nHull,P-01\nYork,P-02\n", ["P-01", "P-02"], {"town"}),
        ("shop_id,name\n4,Ida\n4,Joe\n", ["1", "2"], {"shop_id", "name"}),
        ("name,phone_number\nIda,5551\nJoe,5552\n", ["1", "2"], {"name", "phone_number"}),
        ("year,title\n1961,Tide\n1977,Ebb\n", ["1", "2"], {"year", "title"}),
        ("isbn,title\n9780,Tide\n9781,Ebb\n", ["9780", "9781"], {"isbn", "title"}),
        ("Zip Code,town\n1001,Hull\n2040,York\n", ["1", "2"], {"Zip Code", "town"}),
        ("town,flight\nHull,BA1\nYork,BA70\n", ["1", "2"], {"town", "flight"}),
        ("who,from,to\nIda,1990,1994\nJoe,1994,1999\n", ["1", "2"], {"who", "from", "to"}),
        ("id|name\n---|---\n1|Ida\n2|Joe\nTotal|2\n", ["1", "2"], {"name"}),
        ("name\nIda Voss\nIda Voss\n", ["1", "2"], {"name"}),
        ("school\nHull High\nYork High\n", ["1", "2"], {"school"}),
        (",name\n0,Ida\n5,Joe\n", ["0", "5"], {"name"}),
        ("id,name\n7,Ida\n7,Ida\n8,Joe\n", ["7", "8"], {"name"}),
        ("id,name\n2,Ida\n2,Joe\n", ["row 1", "row 2"], {"name"}),
        ("id,from,to,price\n1,Hull,York,5\n2,York,Bath,6\n", ["1", "2"], {"from", "to", "price"}),
        ("name,from,to\nIda,2001-02-03,2004-05-06\n", ["1"], {"name", "from", "to"}),
        (
            "imie,nazwisko,miasto\nIda,Voss,Hull\nJoe,Dray,Hull\nAnn,Lee,York\n",
            ["1", "2", "3"],
            {"imie", "nazwisko", "miasto"},
        ),
    ],
)
def test_the_id_is_a_unique_key_or_the_row_number(read, content, ids, keys):
    graph = read("a.csv", content)
    assert (graph.ids, {key for _, key, _ in graph.values}, graph.triples) == (ids, keys, set())


def test_row_numbers_are_no_evidence_and_no_seeds(write):
    rows = "".join(f"{n + 1},{900 - 7 * n},Ida {n}\n" for n in range(12))
    keyed, keyless = write("a.csv", "pos,id,name\n" + rows), write("b.csv", "name\nIda Voss\nJoe Dray\n")
    pair = read_pair(keyed, keyed)
    assert set(pair.left.attributes["key"]) == {"name"}
    assert "--seed-same-ids" in str(pair.notes)
    assert "--seed-same-ids" not in str(read_pair(keyed, keyed, options=ReadOptions(id="pos")).notes)
    with pytest.raises(InputError, match="would pair rows by their numbers"):
        read_pair(keyless, keyless, options=ReadOptions(seed_same_ids=True))


def test_options_name_columns_for_both_sides_or_one(write):
    path = write("a.csv", "id,email,name,seen\n1,i@x,Ida,mon\n2,i@x,I. Voss,tue\n")
    pair = load_pair(path, path, options=ReadOptions(left_id="Email", ignore="seen", right_ignore=["name"]))
    assert [graph["entity"].ids.tolist() for graph in pair.graphs] == [["i@x"], ["1", "2"]]
    assert [graph["attribute"].ids.tolist() for graph in pair.graphs] == [["id", "name"], ["email"]]
    for option in ("id", "right_id", "ignore", "left_ignore", "only_type", "relation_key"):
        with pytest.raises(InputError, match=f"--{option.replace('_', '-')} 'mail' matches no"):
            load_pair(path, path, options=ReadOptions(**{option: "mail"}))


@pytest.mark.parametrize(
    ("content", "message", "options", "count"),
    [
        (
            "".join(f"s{n},Thing {n},{n}\n" for n in range(6)),
            "looks like records",
            {"table": "records", "header": False},
            6,
        ),
        ("user_id,item_id\n1,1\n1,2\n2,1\n", "lead to no other", {"table": "records"}, 3),
        (
            "drug,action,gene\n" + "".join(f"D{n % 4},binds,G{n}\n" for n in range(12)),
            "records or triples",
            {"table": "triples"},
            16,
        ),
        ("p1,Ida\np2,Joe\np3,Ann\n", "edges or records", {"table": "records", "header": False}, 3),
        ("Ida Voss\nJoe Dray\n", "header or data; say --header", {"header": False}, 2),
        ("id,name,source,target\n1,Tide,web,kids\n2,Ebb,shop,all\n", "--left-table", {"left_table": "records"}, 2),
    ],
)
def test_an_ambiguous_table_names_the_option_that_settles_it(read, content, message, options, count):
    with pytest.raises(InputError, match=message):
        read("a.csv", content)
    assert len(read("a.csv", content, **options).ids) == count


def test_bad_rows_stop_the_load_unless_skipped(read):
    text = 'id,name\n1,Ida\n2,Dray, Joe\n3,"Ann\n,Bo\n5,"Lee, Cy"\n'
    with pytest.raises(InputError, match=r"line 4: broken quoting.*--skip-bad-lines"):
        read("a.csv", text)
    graph = read("a.csv", text, skip_bad_lines=True)
    assert graph.values == {("1", "name", "Ida"), ("5", "name", "Lee, Cy")}
    assert [line[-1] for line in graph.notes.splitlines() if "skipped 1 bad" in line] == ["4", "3", "5"]
    assert read("a.jsonl", '{"id": 1}\n{"id": \n{"id": 3}', skip_bad_lines=True).ids == ["1", "3"]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1250", ["Łukasz Wałęsa", "Jiří Růžička"]),
        ("cp1251", ["Борис Поликин", "Пётр Щукин"]),
        ("cp1252", ["José Núñez", "Søren Kjær"]),
        ("cp932", ["山田太郎", "さとう花子"]),
        ("utf-16", ["Łukasz", "山田"]),
    ],
)
def test_encodings_are_told_apart_by_a_few_late_names(read, encoding, names):
    text = "id,name\n" + "".join(f"{n},{name}\n" for n, name in enumerate(["Ann Lee"] * 3000 + names))
    assert {value for *_, value in read("a.csv", text.encode(encoding)).values} == {"Ann Lee", *names}


def test_quotes_in_tsv(read):
    text = 'id\tnote\n1\t"two\r\nlines"\n2\t"a\tb ""c"""\n3\t12" pipe\n'
    assert {value for *_, value in read("a.tsv", text).values} == {"two\nlines", 'a\tb "c"', '12" pipe'}
    assert read("a.tsv", 'id\tname\n1\t"Voss, Ida"\n').values == {("1", "name", "Voss, Ida")}
    assert read("a.tsv", '"Untitled\tby\tIda\nMix 12"\tby\tIda\n').ids == ['"Untitled', "Ida", 'Mix 12"']
    assert read("a.tsv", '"Heroes"\tby\tIda\nLow\tby\tIda\n').ids == ['"Heroes"', "Ida", "Low"]


def test_parquet_types_read_as_their_values(read, tmp_path):
    columns = {
        "id": [b"p1"],
        "single": pl.Series([0.1], dtype=pl.Float32),
        "home": [{"town": "Hull", "codes": [1, 2]}],
        "far": pl.Series([3_000_000], dtype=pl.Int32).cast(pl.Date),
        "day": [datetime.datetime(1961, 3, 28)],
        "time": [datetime.datetime(1961, 3, 28, 4, 5)],
        "price": [decimal.Decimal("1.50")],
        "packed": [b"\xff\x00"],
        "nan": [float("nan")],
    }
    pl.DataFrame(columns).write_parquet(tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet").values == {
        ("p1", *cell)
        for cell in [
            *{"single": "0.1", "home.town": "Hull", "far": "+10183-09-21", "day": "1961-03-28"}.items(),
            *{"time": "1961-03-28 04:05:00", "price": "1.50", "packed": "ff00"}.items(),
            *(("home.codes", code) for code in "12"),
        ]
    }


def test_pandas_columns_of_any_type(read):
    frame = pd.DataFrame({"mixed": [1, None, ["a", 2.0]], "single": np.float32([0.1, np.nan, 3])})
    frame["day"] = pd.to_datetime(["1961-03-28", None, None])
    frame["name"] = ["Ida", None, "Joe"]
    graph = read(frame)
    assert graph.ids == ["1", "3"]
    assert {value for *_, value in graph.values} == {"1", "a", "2", "0.1", "3", "1961-03-28", "Ida", "Joe"}


def test_a_sheet_of_notes_is_left_out(read, tmp_path):
    graph = read(
        workbook(tmp_path / "a.xlsx", Intro=[["Made by the club"], ["Ask Ida about it"]], Members=[HEADER, *ROWS])
    )
    assert graph.facts == FACTS
    assert "left out hidden sheets and notes: Intro" in graph.notes


def test_a_zip_file_is_a_folder(read, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(workbook(tmp_path / "a.xlsx", a=[HEADER, ROWS[0]]), "export/part1.xlsx")
        archive.writestr("export/part2.csv", csv([HEADER, *ROWS[1:]]))
        archive.writestr("export/README.txt", "Our members")
        archive.writestr("__MACOSX/export/._part2.csv", b"\0\5\26\7")
    assert read(tmp_path / "a.zip").facts == FACTS


def test_zip_files_and_workbooks_obey_the_limits(read, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_ALWAYS_UNPACKED", 1 << 20)
    for name in ("a.zip", "a.xlsx"):
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("a.csv", bytes(4 << 20))
        with pytest.raises(InputError, match="unpacks to more than"):
            read(tmp_path / name)
    with xlsxwriter.Workbook(tmp_path / "b.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "id")
        sheet.write("CV600000", "stray")
    with pytest.raises(InputError, match="spans more than"):
        read(tmp_path / "b.xlsx")
    monkeypatch.setattr(files, "MAX_MEMBERS", 3)
    with pytest.raises(InputError, match="more than 3 files"):
        read(tmp_path / "b.xlsx")
