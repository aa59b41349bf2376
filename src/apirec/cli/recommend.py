"""`apirec recommend`."""

from apirec.cli import options
from apirec.cli.batch import Batch, answer_batch, refuse_query
from apirec.cli.fields import takes
from apirec.cli.output import print_answer
from apirec.cli.scan import Repo, answer_for
from apirec.errors import ApirecError
from apirec.query import BatchQuery
from apirec.requests import RecommendRequest


@takes(RecommendRequest)
def recommend(
    request: RecommendRequest,
    batch: Batch = None,
    repo: Repo = None,
    model: options.Model = None,
    encoder: options.Encoder = None,
    as_json: options.AsJson = False,
) -> None:
    if batch is not None:
        if repo:
            raise ApirecError("--batch reads whole queries: it takes no --repo.")
        refuse_query(request, "k")
        answer_batch(  # the model opens after the file, so a mistyped name fails at once
            batch,
            BatchQuery.parse,
            lambda each: options.open_model(model, encoder).answer_all(each, request.k),
        )
        return
    if not (request.text.strip() or request.uses or request.app or repo):
        raise ApirecError('Describe the app, or give --uses or --app: apirec recommend "send SMS"')
    print_answer(answer_for(options.open_model(model, encoder), request, repo), as_json)
