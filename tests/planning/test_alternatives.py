import json

import pytest

from apirec import Api, ApirecError, Catalog, Recommender


def ids(answer):
    return [result.id for result in answer.results]


def test_substitutes_are_listed_and_complements_are_not(starter):
    answer = starter.alternatives("Twilio")
    assert {"vonage", "plivo"} <= set(ids(answer)[:4])
    assert not {"twilio", "stripe", "sendgrid"} & set(ids(answer))
    assert answer.results[0].reasons[0].startswith("tagged like Twilio: sms")


def test_a_shared_maker_is_no_likeness(starter):
    assert not any(api.startswith("amazon") for api in ids(starter.alternatives("Amazon S3")))


@pytest.mark.parametrize("method", ["hybrid", "keyword", "popular"])
@pytest.mark.parametrize("hidden", [{}, {"tags": ()}, {"description": ""}])
def test_it_works_with_what_the_catalog_and_method_have(catalog, method, hidden):
    apis = [api.model_copy(update=hidden) for api in catalog.apis]
    model = Recommender.train(Catalog(apis, catalog.apps[:20]), method)
    assert set(ids(model.alternatives("Nexmo"))) == {"twilio", "plivo"}


def test_filters_apply_and_a_deprecated_api_can_be_replaced(model):
    assert ids(model.alternatives("Twilio", exclude=["Plivo"])) == ["vonage"]
    assert ids(model.alternatives("Dark Sky", where={"auth": ["none"]})) == ["meteo"]
    assert "dark-sky" not in ids(model.alternatives("Meteo"))
    assert "dark-sky" in ids(model.alternatives("Meteo", include_deprecated=True))
    assert len(model.alternatives("Twilio", k=1).results) == 1


def test_an_api_with_no_substitute_says_so(model):
    answer = model.alternatives("DeepL")
    assert not answer.confident
    assert "replace DeepL" in answer.message
    assert "filters" in model.alternatives("Twilio", where={"tag": ["maps"]}).message


def test_a_catalog_of_one_api_has_no_alternatives():
    answer = Recommender.train(Catalog([Api(id="a")]), "popular").alternatives("a")
    assert (answer.results, answer.confident) == ([], False)


def test_mistakes_are_named(model):
    with pytest.raises(ApirecError, match="Did you mean 'Twilio'"):
        model.alternatives("Twillio")
    with pytest.raises(ApirecError, match=r"'k'.*greater than or equal to 1"):
        model.alternatives("Twilio", k=0)


def test_the_command_prints_the_librarys_answer(cli, model, model_folder):
    printed = cli("alternatives", "twilio", "--model", model_folder, "--json").stdout
    assert json.loads(printed) == model.alternatives("twilio").model_dump()
    printed = cli("alternatives", "deepl", "--model", model_folder).stdout
    assert printed.startswith("Nothing in the catalog can clearly replace")
