import asyncio
import threading
from types import SimpleNamespace

from apirec import ApirecError
from apirec.requests import RecommendRequest
from apirec.server.pool import WorkerPool


def crowd(model, requests, capacity):
    """The outcome of requests that all arrive while the only thread is busy, and of one after."""
    pool = WorkerPool(
        SimpleNamespace(current=SimpleNamespace(model=model)), threads=1, capacity=capacity + 1
    )
    release = threading.Event()

    async def send():
        busy = asyncio.create_task(pool.run(lambda _: release.wait(60)))
        tasks = [asyncio.create_task(pool.answer(request)) for request in requests]
        await asyncio.sleep(0)
        release.set()
        await busy
        outcomes = await asyncio.gather(*tasks, return_exceptions=True)
        return outcomes, await pool.answer(requests[0])

    return asyncio.run(send())


def test_queries_ranked_together_get_their_own_answers(model, catalog):
    requests = [
        RecommendRequest(
            text=app.description * (n % 4 > 0), uses=app.apis[: n % 4 != 1], k=2 + n % 3
        )
        for n, app in enumerate(catalog.apps[:30])
    ]
    alone = [model.run(request) for request in requests]
    outcomes, _ = crowd(
        model, [*requests[:3], RecommendRequest(uses=["Strpe"], k=2), *requests[3:]], 99
    )
    assert isinstance(outcomes.pop(3), ApirecError)
    assert outcomes == alone


def test_a_full_queue_refuses_and_recovers(model):
    (first, second, third), later = crowd(
        model, [RecommendRequest(text="SMS", k=1)] * 3, capacity=2
    )
    assert first == second == later == model.recommend("SMS", k=1)
    assert (third.status_code, third.headers) == (429, {"Retry-After": "1"})
