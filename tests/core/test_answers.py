import pytest

from apirec import Api, ApirecError, App, Catalog, Query, Recommender


def ids(answer):
    return [result.id for result in answer.results]


@pytest.mark.parametrize(
    ("name", "api"),
    [(" google  MAPS ", "google-maps"), ("GoogleMaps", "google-maps"), ("nexmo", "vonage")],
)
def test_names_ignore_case_and_spacing_and_may_be_aliases(model, name, api):
    assert model.recommend(uses=[name]) == model.recommend(uses=[api])
    assert api in ids(model.recommend("SMS and maps", k=99))
    assert api not in ids(model.recommend("SMS and maps", uses=[name], k=99))
    assert api not in ids(model.recommend("SMS and maps", exclude=[name], k=99))


def test_an_exact_id_wins_and_an_ambiguous_name_is_an_error():
    catalog = Catalog([Api(id="maps-v2", name="Maps"), Api(id="maps"), Api(id="c++"), Api(id="c#")])
    assert [catalog.find_api(name) for name in ("maps", "Maps V2", "C++", "C#")] == [1, 0, 2, 3]
    with pytest.raises(ApirecError, match="any of these APIs: 'maps-v2', 'maps'"):
        catalog.find_api("Maps")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"uses": ["Strpie"]}, "Did you mean 'Stripe'"),
        ({"text": "sms", "exclude": ["Twillio"]}, "Did you mean 'Twilio'"),
        ({"app": "app-1x"}, "Did you mean 'app-1'"),
        ({"text": "sms", "where": {"tags": ["sms"]}}, "Did you mean 'tag'"),
        ({"text": " "}, "Nothing to go on"),
        ({"text": "a" * 100_001}, "field 'text'.*100000"),
        ({"uses": ["Stripe"] * 501}, "field 'uses'.*500"),
        ({"uses": ["x" * 9999]}, "No API is called 'xxx"),
        ({"text": "sms", "x" * 9999: 1}, "unknown field 'xxx"),
    ],
)
def test_a_bad_query_gets_a_short_message_with_the_fix(model, fields, message):
    with pytest.raises(ApirecError, match=message) as caught:
        model.answer(Query.parse(fields))
    assert len(str(caught.value)) < 250


def test_one_name_need_not_be_in_a_list(model):
    assert model.recommend(uses="Stripe") == model.recommend(uses={"Stripe"})


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({"tag": ["MAPS"]}, {"google-maps", "mapbox"}),
        ({"Tag": ["maps", "music"]}, {"google-maps", "mapbox", "spotify", "deezer"}),
        ({"tag": ["maps", "weather"], "auth": ["none"]}, {"meteo"}),
        ({"tag": "weather", "auth": "API key"}, {"openweather"}),
    ],
)
def test_filters_apply_before_the_cut(model, where, expected):
    assert set(ids(model.recommend("card payments", where=where, k=len(expected)))) == expected
    assert set(ids(model.recommend("card payments", where=where, k=99))) == expected


@pytest.mark.parametrize("verb", ["recommend", "plan", "alternatives"])
@pytest.mark.parametrize(
    ("where", "hint"),
    [
        ({"tag": ["wether"]}, "No API has the tag 'wether'. Did you mean 'weather'?"),
        ({"auth": ["free"]}, "Its values: 'api-key', 'none'."),
    ],
)
def test_a_filter_value_that_no_api_has_is_pointed_out(model, verb, where, hint):
    answer = getattr(model, verb)("OpenWeather", where=where)
    assert (answer.results, answer.confident) == ([], False)
    assert hint in answer.message


def test_a_null_field_is_an_absent_one(model):
    blanks = dict.fromkeys(Query.model_fields)
    assert Query.parse(blanks) == Query()
    assert model.recommend("songs", app="") == model.recommend("songs")


def test_deprecated_apis_and_resources_come_only_on_request():
    apis = [Api(id="new"), Api(id="old", deprecated=True), Api(id="db", resource=True)]
    model = Recommender.train(Catalog(apis), settings={"encoder": "none"})
    assert ids(model.recommend("old db")) == ["new"]
    assert ids(model.recommend("old", include_deprecated=True)) == ["old", "new"]
    assert ids(model.recommend("db", include_resources=True)) == ["db", "new"]


def test_an_app_stands_for_its_text_and_is_not_offered_its_own_apis(catalog):
    app = App(id="mine", description="music playlists", apis=["stripe"], provides=["spotify"])
    model = Recommender.train(Catalog(catalog.apis, [app]), "keyword")
    assert model.recommend(app="mine", k=99) == model.recommend(
        "music playlists", uses=["stripe"], exclude=["spotify"], k=99
    )


@pytest.mark.parametrize("method", ["hybrid", "keyword", "semantic"])
@pytest.mark.parametrize("qualities", [(0.1, 0.9), (0.9, 0.1)])
def test_quality_orders_near_equals_but_does_not_beat_a_match(method, qualities):
    apis = [
        Api(id=f"sms-{number}", name="Texter", description="Send SMS messages", quality=quality)
        for number, quality in enumerate(qualities)
    ]
    apis.append(Api(id="maps", description="Draw maps", quality=1))
    best = qualities.index(0.9)
    answer = Recommender.train(Catalog(apis), method).recommend("send SMS")
    assert ids(answer) == [f"sms-{best}", f"sms-{1 - best}", "maps"]


def test_off_topic_text_is_not_passed_off_as_a_match(model):
    assert model.recommend("take card payments").confident
    answer = model.recommend("the etymology of medieval heraldry")
    assert not answer.confident
    assert "Nothing in the catalog" in answer.message


def test_a_method_says_what_it_cannot_answer(keyword_model):
    with pytest.raises(ApirecError, match="keyword cannot answer from the APIs in use alone"):
        keyword_model.recommend(uses=["Stripe"])


@pytest.mark.parametrize("apps", [0, 1, 5])
@pytest.mark.parametrize("settings", [{}, {"encoder": "none"}])
def test_few_apps_or_none(make_catalog, apps, settings):
    model = Recommender.train(make_catalog(apps), settings=settings)
    assert ids(model.recommend("translate documents"))[0] == "deepl"
    assert len(model.recommend(uses=["DeepL"]).results) == 10


def test_an_api_that_no_app_uses_is_found(model):
    assert ids(model.recommend("translate documents into other languages"))[0] == "deepl"


@pytest.mark.parametrize("method", ["hybrid", "popular", "keyword", "semantic"])
@pytest.mark.parametrize("names", [["stripe"], ["stripe", "twilio"], ["?", "the"]])
def test_records_with_ids_only(tmp_path, method, names):
    catalog = Catalog([Api(id=name) for name in names], [App(id="1", apis=names), App(id="2")])
    Recommender.train(catalog, method).save(tmp_path)
    model = Recommender.load(tmp_path)
    assert sorted(ids(model.recommend("stripe"))) == names
    assert ids(model.recommend("stripe", app="1")) == []


def test_a_catalog_without_apis_is_refused():
    with pytest.raises(ApirecError, match="no APIs"):
        Recommender.train(Catalog([]))


@pytest.mark.parametrize("settings", [{}, {"encoder": "none"}])
def test_text_in_other_languages(settings):
    descriptions = {
        "de": "Wettervorhersage für Städte",
        "ru": "Отправка сообщений на телефон",
        "el": "Πληρωμές με κάρτα",
        "hi": "मौसम की जानकारी",
        "ja": "地図を表示して経路を検索する",
    }
    queries = {"de": "STADTE", "ru": "отправка сообщений", "el": "πληρωμες", "hi": "मौसम"}
    queries["ja"] = "経路を検索"
    catalog = Catalog(Api(id=key, description=text) for key, text in descriptions.items())
    model = Recommender.train(catalog, settings=settings)
    assert [ids(model.recommend(query))[0] for query in queries.values()] == list(queries)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["keywrod"], "Did you mean 'keyword'"),
        (["keyword", {"k2": 1}], "no setting 'k2'"),
        (["keyword", {"b": 2}], "field 'b'"),
        (["keyword", {"k1": "nan"}], "field 'k1'"),
        (["keyword", {}, -1], "seed must be"),
        (["semantic", {"encoder": "none"}], "needs an encoder"),
        (["json:JSONDecoder"], "not a subclass"),
    ],
)
def test_bad_training_choices(catalog, arguments, message):
    with pytest.raises(ApirecError, match=message):
        Recommender.train(catalog, *arguments)
