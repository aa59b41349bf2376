"""`apirec alternatives`."""

from apirec.cli import options
from apirec.cli.fields import takes
from apirec.cli.output import print_answer
from apirec.requests import AlternativesRequest


@takes(AlternativesRequest)
def alternatives(
    request: AlternativesRequest,
    model: options.Model = None,
    encoder: options.Encoder = None,
    as_json: options.AsJson = False,
) -> None:
    print_answer(options.open_model(model, encoder).run(request), as_json)
