import json
import sqlite3
import zipfile
from contextlib import closing

import pytest
import xlsxwriter

from geea_pyg import InputError
from geea_pyg.cli import main

SHOP = {
    "categories": "id,name\n1,Tea\n2,Jam\n",
    "products": "id,name,CategoryID,stock\n1,Sencha,1,2\n2,Fig jam,2.0,1\n3,Odd,,1\n",
    "customers": "customer_id,name,parent_id\n1,Ida,\n2,Joe,1\n",
    "bought": "customer_id,product_id,year\n1,2,1999\n2,1,2004\n",
}
TRIPLES = {
    ("products/1", "CategoryID", "categories/1"),
    ("products/2", "CategoryID", "categories/2"),
    ("customers/2", "parent_id", "customers/1"),
    ("customers/1", "bought", "products/2"),
    ("customers/2", "bought", "products/1"),
}


def cells(text):
    return [[cell or None for cell in line.split(",")] for line in text.splitlines()]


def database(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return path


@pytest.fixture(params=["folder", "workbook", "sqlite", "zipped sqlite", "json"])
def shop(request, folder, write, tmp_path):
    tables = {name: cells(text) for name, text in SHOP.items()}
    if request.param == "folder":
        return folder({f"{name}.csv": text for name, text in SHOP.items()})
    if request.param == "json":
        data = {name: [dict(zip(rows[0], row, strict=True)) for row in rows[1:]] for name, rows in tables.items()}
        return write("shop.json", json.dumps(data))
    if request.param == "workbook":
        with xlsxwriter.Workbook(tmp_path / "shop.xlsx", {"strings_to_numbers": True}) as book:
            for name, rows in tables.items():
                sheet = book.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
        return tmp_path / "shop.xlsx"
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection, connection:
        for name, (header, *rows) in tables.items():
            connection.execute(f"CREATE TABLE {name} ({' NUMERIC, '.join(header)})")
            connection.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(header))})", rows)
    with zipfile.ZipFile(tmp_path / "shop.zip", "w") as archive:
        archive.write(tmp_path / "shop.db", "shop.db")
    return tmp_path / ("shop.db" if request.param == "sqlite" else "shop.zip")


def test_tables_are_types_and_foreign_keys_edges(read, shop):
    graph = read(shop)
    assert (len(graph.ids), graph.triples) == (7, TRIPLES)
    assert {row[1:] for row in graph.values if row[0] == "products/1"} == {
        ("name", "Sencha"),
        ("stock", "2"),
        ("rdf:type", "products"),
    }
    assert ("customers/1", "products/2", "year", "1999") in graph.qualifiers


def test_inspect_prints_the_schema_and_three_entities(folder, capsys):
    path = str(folder({f"{name}.csv": text for name, text in SHOP.items()}))
    assert main(["inspect", path, path, "--right-only-type", "products", "--left-ignore", "products.stock"]) == 0
    left, right = capsys.readouterr().out.split("The left graph")[1].split("The right graph")
    assert "table products: 3 rows, keyed by id\n    values: name\n    CategoryID --> categories" in left
    assert (left.count("  entity "), right.count("  entity products/")) == (3, 3)


def test_declared_keys_need_no_telling_names(read, tmp_path):
    script = """
        CREATE TABLE "a b" (land, nr, name, PRIMARY KEY (land, nr));
        CREATE TABLE staff (who INTEGER PRIMARY KEY, name, l, n, boss REFERENCES Staff, photo,
            FOREIGN KEY (l, n) REFERENCES "a b");
        CREATE TABLE unused (x); CREATE VIEW everyone AS SELECT * FROM staff;
        INSERT INTO "a b" VALUES ('uk', 1, 'Hull'), ('no', 1, 'Oslo');
        INSERT INTO staff VALUES (5, 'Ida', 'no', 1, NULL, x'ff'), (6, 2.5, 'uk', 1, 5, NULL);
        INSERT INTO staff VALUES (7, 'Bo', NULL, NULL, 99, NULL);
    """
    graph = read(database(tmp_path / "a.sqlite", script))
    assert graph.ids == ["5", "6", "7", "no/1", "uk/1"]
    assert graph.triples == {("5", "l, n", "no/1"), ("6", "l, n", "uk/1"), ("6", "boss", "5")}
    assert {("6", "name", "2.5"), ("7", "boss", "99")} < graph.values
    assert "1 values of boss name no row of staff" in graph.notes


@pytest.mark.parametrize(
    ("files", "options", "ids"),
    [
        ({"a.csv": "id,name\n1,Ida\n", "b.csv": "id,title\n1,Tea\n"}, {}, ["a/1", "b/1"]),
        ({"a.csv": "id,name\n1,Ida\n", "b.csv": "id,born\n1,1961\n"}, {"shared_keys": True}, ["1"]),
        ({"a.csv": "id,name\n1,Ida\n", "b.csv": "id,name\n2,Joe\n"}, {}, ["1", "2"]),
        ({"a.csv": "member_no,name\n1,Ida\n", "b.csv": "member_no,born\n1,1961\n"}, {}, ["1"]),
        ({"a.csv": "id,name\nurn:x:1,Ida\n", "b.csv": "id,name\nurn:x:1,I. Voss\n"}, {}, ["urn:x:1"]),
        ({"a.csv": "name,born\nIda,1961\n", "b.csv": "name,born\nJoe,1977\n"}, {}, ["a/1", "b/1"]),
        ({"a.csv": "born,who\n1961,Ida\n1961,Joe\n", "b.tsv": "Ida\tknows\tJoe\n"}, {}, ["Ida", "Joe"]),
    ],
)
def test_rows_of_two_tables_are_one_entity_only_if_the_key_is_one(read, folder, files, options, ids):
    assert read(folder(files), **options).ids == ids


def test_codes_lead_to_their_table_under_any_name_but_numbers_do_not(read, folder):
    graph = read(
        folder(
            {"a.csv": "id,name,made in,stock\n1,Tea,UK,2\n2,Jam,NO,1\n", "b.csv": "code,title\nUK,Britain\nNO,Norway\n"}
        )
    )
    assert graph.triples == {("1", "made in", "UK"), ("2", "made in", "NO")}


def test_edges_must_say_which_table_they_mean(read, folder):
    files = {"people.csv": "id,name\n1,Ida\n", "films.csv": "id,title\n1,Tide\n2,Ebb\n"}
    with pytest.raises(InputError, match="line 2: '1' may be films/1 or people/1"):
        read(folder(files | {"edges.csv": "source,target\n1,2\n"}))
    assert read(folder(files | {"edges.csv": "source,target\npeople/1,2\n"})).triples == {
        ("people/1", "related to", "films/2")
    }


def test_neo4j_id_spaces_labels_lists_and_header_files(read, folder):
    files = {
        "people.csv": "pid:ID(P),name,nick:string[],:LABEL\n1,Ida,I;Illy,Person;Actor\n",
        "films_header.csv": ":ID(F),title\n",
        "films_part1.csv": "1,Tide\n",
        "roles.csv": ":START_ID(P),role,:END_ID(F),:TYPE\n1,Ann,1,ACTED_IN\n",
    }
    graph = read(folder(files))
    assert graph.triples == {("people/1", "ACTED_IN", "films_part1/1")}
    assert {value for *_, value in graph.values} == {"Ida", "I", "Illy", "Person", "Actor", "Tide", "films"}


def test_neo4j_exports_nodes_and_edges_in_one_file(read):
    table = "_id,_labels,name,_start,_end,_type\n0,:Person,Ida,,,\n1,:Town,Hull,,,\n,,,0,1,IN\n"
    lines = [
        {"type": "node", "id": "0", "labels": ["Person"], "properties": {"name": "Ida"}},
        {"type": "node", "id": "1", "labels": ["Town"], "properties": {"name": "Hull"}},
        {"type": "relationship", "id": "0", "label": "IN", "start": {"id": "0"}, "end": {"id": "1"}},
    ]
    values = {("0", "name", "Ida"), ("0", "rdf:type", "Person"), ("1", "name", "Hull"), ("1", "rdf:type", "Town")}
    for graph in (read("a.csv", table), read("a.json", "\n".join(map(json.dumps, lines)))):
        assert graph.facts == (["0", "1"], {("0", "IN", "1")}, values)
