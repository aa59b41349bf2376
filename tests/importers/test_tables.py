import csv
import datetime
import io
import json

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from apirec import ApirecError, Catalog

ROWS = [
    ["name", "description", "apis", "created", "team"],
    ["Café", "Réservations, à la carte", "Stripe, Twilio", "2024-03-31", "Web"],
    ["Gym", "Books classes", "Twilio", "2024-01-02", "Mobile"],
]


def delimited(rows, separator=","):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator).writerows(rows)
    return stream.getvalue()


def workbook(**sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(stream)
    return stream.getvalue()


def with_dates(first, second):
    return [ROWS[0], *([*row[:3], date, row[4]] for row, date in zip(ROWS[1:], (first, second)))]  # noqa: B905


OBJECTS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
SPELLINGS = {
    "clean.csv": delimited(ROWS),
    "semicolons.csv": "sep=;\n" + delimited(ROWS, ";"),
    "tabs.txt": delimited(ROWS, "\t").encode("utf-16"),
    "windows.csv": delimited(ROWS).encode("cp1252"),
    "bom.csv": delimited(ROWS).encode("utf-8-sig"),
    "mac.csv": delimited(ROWS).replace("\r\n", "\r"),
    "title.csv": "Our apps, all of them, 2024\n\n" + delimited([*ROWS[:2], [""] * 5, ROWS[2]], ";"),
    "upper.csv": delimited([[f" {title.upper()} " for title in ROWS[0]], *ROWS[1:], ["Total"]]),
    "synonyms.csv": delimited([["Title", "Summary", "Related APIs", "Date", "Team"], *ROWS[1:]]),
    "pipes.csv": delimited(ROWS).replace("Stripe, Twilio", "Stripe|Twilio"),
    "literal.csv": delimited(ROWS).replace("Stripe, Twilio", "['Stripe', 'Twilio']"),
    "day-first.csv": delimited(with_dates("31/03/2024", "02/01/2024")),
    "month-first.csv": delimited(with_dates("3/31/24", "1/2/24")),
    "words.csv": delimited(with_dates("31 Mar 2024", "January 2, 2024")),
    "serial.csv": delimited(with_dates("45382", "45293")),
    "array.json": OBJECTS,
    "wrapped.json": {"count": 2, "Mashups": OBJECTS},
    "lines.jsonl": "\n".join(map(json.dumps, OBJECTS)),
    "book.xlsx": workbook(
        Notes=[["Ask the platform team"]],
        Data=[["Our apps"], [], *with_dates(datetime.date(2024, 3, 31), datetime.date(2024, 1, 2))],
    ),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_of_a_table_gives_the_same_apps(team, name):
    team.run(team.write(name, SPELLINGS[name]))
    assert [app.model_dump(mode="json", exclude_defaults=True) for app in team.apps.values()] == [
        {
            "id": id_,
            "name": row[0],
            "description": row[1],
            "sources": [name],
            "apis": row[2].lower().split(", "),
            "created": row[3],
            "attributes": {"team": row[4]},
        }
        for id_, row in zip(("cafe", "gym"), ROWS[1:], strict=True)
    ]


def test_an_api_table_fills_fields_and_attributes(team):
    sheet = (
        "API,Description,Category,Link,Auth,Status,Aliases,Quality\n"
        'Geo,Finds places,maps; search,https://geo.test,apiKey,Retired,"Geo v1, Places","0,5"\n'
    )
    team.run(team.write("list.csv", sheet))
    geo = team.apis["geo"]
    assert (geo.tags, geo.aliases) == (("maps", "search"), ("Geo v1", "Places"))
    assert (geo.url, geo.deprecated, geo.quality) == ("https://geo.test", True, 0.5)
    assert geo.attributes == {"auth": "apiKey", "status": "Retired"}


def test_an_unclear_table_asks_which_and_takes_the_answer(team):
    team.write("things.csv", "name,description,created\nGeo,Finds places,2024-03-31\n")
    with pytest.raises(ApirecError, match=r"things.csv: are its rows APIs or apps\?.*--as"):
        team.run("things.csv")
    team.run("things.csv", kinds={"": "apis"})
    assert (list(team.apis), list(team.apps)) == (["geo"], [])
    team.run("things.csv", kinds={"things.csv": "apps"})
    assert (list(team.apis), list(team.apps)) == ([], ["geo"])


def test_a_table_of_names_and_descriptions_holds_apis(team):
    team.run(team.write("things.csv", "name,description\nGeo,Finds places\n"))
    assert (list(team.apis), list(team.apps)) == (["geo"], [])


def test_columns_can_be_mapped(team):
    team.write("t.csv", "Produkt,Zweck,Nutzt\nShop,Verkauft,Stripe\n")
    with pytest.raises(ApirecError, match="--column name="):
        team.run("t.csv")
    with pytest.raises(ApirecError, match="No table has the column 'Zwek'"):
        team.run("t.csv", columns={"name": "Produkt", "apis": "Nutzt", "description": "Zwek"})
    team.run("t.csv", columns={"name": "produkt", "description": "Zweck", "apis": "Nutzt"})
    assert (team.apps["shop"].description, team.apps["shop"].apis) == ("Verkauft", ("stripe",))


def test_pairs_join_sheets_by_number_or_name(team):
    book = workbook(
        APIs=[["id", "name"], [1, "Stripe"], [2, "Twilio"]],
        Apps=[["id", "name", "description"], [1, "Shop", "Sells"], [2, "Gym", "Books"]],
        Links=[["app_id", "api_id"], [1, 2], [2, 1]],
        More=[["Mashup", "API"], ["shop", "stripe"], ["Bar", "Twilio"], ["Bar", "Stripe"]],
    )
    team.run(team.write("book.xlsx", book))
    uses = {app.name: {team.apis[api].name for api in app.apis} for app in team.apps.values()}
    assert uses == {"Shop": {"Stripe", "Twilio"}, "Gym": {"Stripe"}, "Bar": {"Stripe", "Twilio"}}


def test_dates_that_could_go_either_way_are_not_guessed(team):
    team.write("a.csv", delimited(with_dates("01/02/2024", "03/04/2024")))
    with pytest.raises(ApirecError, match=r"line 2: '01/02/2024' could be day or month first"):
        team.run("a.csv")
    team.run("a.csv", dates="dmy")
    assert team.apps["cafe"].created == datetime.date(2024, 2, 1)


@pytest.mark.parametrize(
    ("row", "message"),
    [("Geo,Finds, places,x", "line 3: more cells"), ('Geo,"Finds\nMap,Draws', "line 3: a quote")],
)
def test_a_malformed_row_is_named(team, row, message):
    with pytest.raises(ApirecError, match=message):
        team.run(team.write("apis.csv", f"name,description\nA,Fine\n{row}\n"))


def test_data_frames_mix_with_files(team):
    apis = pd.DataFrame(
        {"name": ["Geo", "Pay"], "description": ["Finds", None], "calls": [3, None]}
    )
    apps = pd.DataFrame(
        {"name": ["Shop"], "apis": [["Pay", "Mail"]], "created": pd.to_datetime(["2024-03-31"])}
    )
    spec = team.write("mail.json", team.spec("Mail"))
    catalog = Catalog.from_sources(apps, spec, apis=apis, keep_columns=["calls"])
    assert [(api.id, api.description, api.attributes.get("calls")) for api in catalog.apis] == [
        ("geo", "Finds", "3"),
        ("mail", "", None),
        ("pay", "", None),
    ]
    assert (catalog.apps[0].apis, str(catalog.apps[0].created)) == (("mail", "pay"), "2024-03-31")
    with pytest.raises(ApirecError, match="APIs or apps"):
        Catalog.from_sources(apis[["name"]])
    with pytest.raises(ApirecError, match="not a path, a data frame or a list of dicts"):
        Catalog.from_sources(42)


@given(
    st.lists(st.text('abé ,;|"\t\n', min_size=1), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_cell_survives_any_separator(tmp_path_factory, texts, separator, encoding):
    rows = [["api", "description"], *([f"n{n}", f"x{text}"] for n, text in enumerate(texts))]
    path = tmp_path_factory.mktemp("table") / "t.csv"
    path.write_bytes(delimited(rows, separator).encode(encoding))
    found = [api.description for api in Catalog.from_sources(path).apis]
    assert found == [" ".join(f"x{text}".split()) for text in texts]


def test_the_other_columns_of_pairs_go_with_what_they_describe(team):
    sheet = """id,app,team,api,description,calls
1,Shop,Web,Geo,Finds places,3
2,Shop,Web,Pay,Takes money,4
3,Gym,Fit,Pay,Takes money,5
"""
    team.run(team.write("usage.csv", sheet))
    assert [(api.id, api.description, api.attributes) for api in team.apis.values()] == [
        ("geo", "Finds places", {}),
        ("pay", "Takes money", {}),
    ]
    shop = team.apps["shop"]
    assert (shop.apis, shop.description, shop.attributes) == (("geo", "pay"), "", {"team": "Web"})


def test_a_sheet_can_be_skipped(team):
    book = workbook(APIs=[["name"], ["Geo"]], Teams=[["name", "tags"], ["Web", "site"]])
    with pytest.raises(ApirecError, match="Teams=apis"):
        team.run(team.write("book.xlsx", book))
    team.run("book.xlsx", kinds={"teams": "skip"})
    assert (list(team.apis), list(team.apps)) == (["geo"], [])


@pytest.mark.parametrize(
    "content",
    [
        "app,api\nTill,Geo\n,Pay\nGym,Pay\n",
        "App,Geo,Pay\nTill,x,x\nGym,,\u2713\n",
        'Name *,APIs used (comma separated)\nTill,"Geo, Pay"\nGym,Pay\n\nExported 1 May by Kim,\n',
        'name,apis\nTill,"1. Geo\n2. Pay"\nGym,"\u2022 Pay\n\u2022 TBD"\nTotal: 2,\n',
        "Title,APIs\nTill,Geo;#4;#Pay;#7\nGym,Pay (https://notes.test/Pay-12?pvs=21)\n",
        "Anwendung;Schnittstelle\nTill;Geo\nTill;Pay\nGym;Pay\n",
    ],
)
def test_every_layout_of_links_gives_the_same_links(team, content):
    team.run(team.write("apps.csv", content))
    assert {app.name: app.apis for app in team.apps.values()} == {
        "Till": ("geo", "pay"),
        "Gym": ("pay",),
    }
    assert [api.name for api in team.apis.values()] == ["Geo", "Pay"]


def test_a_missing_app_is_an_error_where_apps_are_repeated(team):
    with pytest.raises(ApirecError, match="line 4 has no name"):
        team.run(team.write("uses.csv", "app,api\nTill,Geo\nTill,Pay\n,Mail\n"))


def test_pairs_under_an_unknown_header_are_not_taken_for_an_attribute(team):
    team.write("uses.csv", "Consumer,Provider\nTill,Geo\nTill,Pay\n")
    with pytest.raises(ApirecError, match="--column 'api=Provider'"):
        team.run("uses.csv")
    team.run("uses.csv", columns={"api": "Provider"})
    assert team.apps["till"].apis == ("geo", "pay")


@pytest.mark.parametrize(
    ("header", "text", "encoding"),
    [
        ("Name;Beschreibung;Zugangsdaten", "Größe für Übersetzung", "cp1252"),
        ("Nom;Description;Clé API", "naïve", "cp1252"),
        ("Nome;Descrição;Chave", "São João", "cp1252"),
        ("name;description;Hasło", "Wysyłanie wiadomości", "cp1250"),
        ("name;description;Пароль", "Отправка сообщений", "cp1251"),
        ("name;description;パスワード", "メッセージを送信する", "cp932"),
        ("name;description;密码", "发送短信通知", "gbk"),
    ],
)
def test_a_sheet_in_another_language_keeps_its_text_and_loses_its_password(
    team, header, text, encoding
):
    team.run(team.write("apis.csv", f"{header}\r\nGeo;{text};hunter2\r\n".encode(encoding)))
    assert (team.apis["geo"].description, team.apis["geo"].attributes) == (text, {})


def test_prose_under_an_unknown_header_is_pointed_out(team):
    report = team.run(team.write("apis.csv", "name,Blurb\nGeo,Finds a place by its address\n"))
    assert "--column description=Blurb" in report.columns[0].message


def test_a_broken_sheet_removes_nothing(team):
    apis = [["name"], ["Geo"]]
    team.run(team.write("b.xlsx", workbook(APIs=apis, Apps=[["name", "apis"], ["Till", "Geo"]])))
    report = team.run(team.write("b.xlsx", workbook(APIs=apis, Apps=[["#REF!"]])))
    assert "'Apps'" in report.broken[0].message
    assert team.apps["till"].apis == ("geo",)
    assert team.run(team.write("b.xlsx", workbook(APIs=apis))).apps.removed == ["till"]


def test_a_list_of_apis_may_have_an_integrations_column(team):
    team.run(team.write("apis.csv", "name,integrations\nGeo,Slack\n"))
    assert (team.apis["geo"].attributes, team.apps) == ({"integrations": "Slack"}, {})


def test_a_second_table_in_a_sheet_is_not_read_as_rows_of_the_first(team):
    team.write("apis.csv", "Name,Description\nGeo,Finds places\n\nName,APIs\nShop,Geo\n")
    with pytest.raises(ApirecError, match="line 4 heads a second table"):
        team.run("apis.csv")


@pytest.mark.parametrize("content", [b"", b"\xef\xbb\xbf"])
def test_an_empty_file_is_called_empty(team, content):
    with pytest.raises(ApirecError, match="is empty"):
        team.run(team.write("apis.csv", content))


def test_a_name_without_spaces_is_its_own_id(team):
    team.run(team.write("apis.csv", "name\n決済サービス\n"))
    assert list(team.apis) == ["決済サービス"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("it\u2019s", "cp1252"), ("Łódź", "cp1250"), ("決済", "CP932"), ("Größe", "cp437")],
)
def test_a_guessed_encoding_is_reported_and_can_be_overruled(team, text, encoding):
    team.write("s/old.csv", f"api,description\nGeo,{text}\n".encode(encoding))
    team.write("s/new.csv", "api,description\nPay,Café\n")
    team.write("s/wide.csv", "api,description\nMail,Café\n".encode("utf-16"))
    (note,) = team.run("s").left_out
    assert note.source == "s/old.csv"
    assert "--encoding" in note.message
    assert not team.run("s", encoding=encoding).left_out
    assert [api.description for api in team.apis.values()] == [text, "Café", "Café"]


def test_an_unknown_encoding_is_an_error(team):
    with pytest.raises(ApirecError, match="No encoding is called 'ansi-x'"):
        team.run(team.write("apis.csv", "name\nGeo\n"), encoding="ansi-x")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("apis.csv", "Name,Description,Project\nGeo,Finds places,Web\nPay,Takes money,Shop\n"),
        ("t.csv", "Name,Description,Application,Auth\nGeo,Finds places,Web,\nPay,Takes money,,\n"),
        ("t.csv", "API,Description,Project\nGeo,Finds places,Web\nPay,Takes money,Shop\n"),
    ],
)
def test_apis_keep_their_descriptions_beside_a_column_of_projects(team, name, content):
    team.run(team.write(name, content))
    assert [api.description for api in team.apis.values()] == ["Finds places", "Takes money"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("apis.csv", "name,description,tags\n<b>Geo</b>,<p>Maps &amp;&nbsp;routes</p>,maps\n"),
        (
            "b.xlsx",
            workbook(T=[["api", "summary", "tags"], ["Geo", "Maps &_x000D_\nroutes", "maps"]]),
        ),
        ("t.json", [{"api": "Geo", "about": "Maps & routes", "tags": [{"id": 7, "name": "maps"}]}]),
    ],
)
def test_what_an_export_wraps_around_a_text_is_dropped(team, name, content):
    team.run(team.write(name, content))
    geo = team.apis["geo"]
    assert (geo.name, geo.description, geo.tags) == ("Geo", "Maps & routes", ("maps",))


def test_listed_objects_link_by_id(team):
    apps = [{"name": "Till", "apis": [{"id": "g2", "name": "Geo"}]}]
    team.run(team.write("apis.csv", "id,name\ng1,Geo\ng2,Geo\n"), team.write("a.json", apps))
    assert team.apps["till"].apis == ("g2",)


def test_a_row_whose_type_is_api_is_not_taken_for_the_header(team):
    team.write("apis.csv", "Tool,Kind\nMail,Queue\nGeo,API\nPay,API\n")
    with pytest.raises(ApirecError, match="--column name="):
        team.run("apis.csv")
    team.run("apis.csv", columns={"name": "Tool"})
    assert list(team.apis) == ["geo", "mail", "pay"]


def test_a_column_that_mixes_both_orders_settles_no_date(team):
    team.write("apps.csv", "name,created\nA,31/03/2024\nB,03/31/2024\nC,01/02/2024\n")
    with pytest.raises(ApirecError, match="line 4: '01/02/2024' could be"):
        team.run("apps.csv")


def test_a_table_with_the_name_of_a_catalog_file_is_still_a_table(team):
    team.run(team.write("apis.jsonl", '{"id": "g", "title": "Geo", "summary": "Finds places"}'))
    assert team.apis["g"].text == "Geo. Finds places"


def test_a_workbook_of_another_kind_is_reported_in_a_folder(team):
    team.write("s/apis.csv", "name\nGeo\n")
    team.write("s/apps.ods", b"PK\x03\x04")
    assert "as .xlsx" in team.run("s").broken[0].message


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'api,description\nA,"5 inch\nB,Two\nC,Says "hi"\nD,Four\n', "line 2: a quote opens"),
        ("api\nCafé\nCrème\n".encode() + "Señal\n".encode("cp1252"), "line 4: not UTF-8"),
        (b"api,description\nA,One\n,Two\n", "line 3 has no name"),
    ],
)
def test_a_row_that_would_be_lost_or_garbled_is_an_error(team, content, message):
    with pytest.raises(ApirecError, match=message):
        team.run(team.write("apis.csv", content))


@pytest.mark.parametrize(
    "content",
    [
        "app,Geo,Pay,Mail\nShop,Yes,Y,no\nGym,No,,TRUE\n",
        "app,Geo,Pay,Mail\nShop,1,1,0\nGym,0,0,1\n",
        "app,API,API\nShop,Geo,Pay\nGym,,Mail\n",
        "app,API 1,API 2\nShop,Geo,Pay\nGym,Mail,\n",
    ],
)
def test_links_spread_over_columns_are_all_read(team, content):
    team.run(team.write("apps.csv", content))
    assert {app.id: app.apis for app in team.apps.values()} == {
        "gym": ("mail",),
        "shop": ("geo", "pay"),
    }


@pytest.mark.parametrize(
    ("said", "deprecated"),
    [("x", True), ("Yes - see v2", True), ("May 2025", True), ("No", False), ("", False)],
)
def test_deprecation_is_read_as_people_write_it(team, said, deprecated):
    team.run(team.write("apis.csv", f"api,Deprecated?\nFax,{said}\n"))
    assert team.apis["fax"].deprecated == deprecated
