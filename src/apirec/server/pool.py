"""The threads that call the model, so that the event loop stays free to accept and refuse."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress

from starlette.exceptions import HTTPException

from apirec.errors import ApirecError
from apirec.query import Answer, Query
from apirec.requests import RecommendRequest, TaskRequest
from apirec.server.live import LiveModel, Served

_MAX_BATCH = 8  # more saves little, and would leave the other threads nothing to take


class WorkerPool:
    """Threads that work in turn, behind a queue of bounded length."""

    def __init__(self, live: LiveModel, threads: int, capacity: int) -> None:
        self._live = live
        self._executor = ThreadPoolExecutor(threads)
        self._free_slots = capacity
        self._waiting: deque[tuple[RecommendRequest, Future[Answer]]] = deque()

    async def run[T](self, work: Callable[[Served], T]) -> T:
        with self._slot():
            return await asyncio.wrap_future(
                self._executor.submit(lambda: work(self._live.current))
            )

    async def answer(self, request: TaskRequest) -> Answer:
        """As `Recommender.run`.

        Requests to recommend that find the threads busy are ranked as one batch, which gives the
        same answers for a third less work. None is held back to fill a batch.
        """
        if not isinstance(request, RecommendRequest):
            return await self.run(lambda served: served.model.run(request))
        with self._slot():
            future: Future[Answer] = Future()
            self._waiting.append((request, future))
            self._executor.submit(self._answer_waiting)
            return await asyncio.wrap_future(future)

    @contextmanager
    def _slot(self) -> Iterator[None]:
        if not self._free_slots:
            raise HTTPException(429, "The server is busy. Try again.", {"Retry-After": "1"})
        self._free_slots -= 1
        try:
            yield
        finally:
            self._free_slots += 1

    def _answer_waiting(self) -> None:
        by_k: dict[int, dict[Future[Answer], Query]] = defaultdict(dict)
        with suppress(IndexError):  # an earlier call has taken the rest
            for _ in range(_MAX_BATCH):
                request, future = self._waiting.popleft()
                if future.set_running_or_notify_cancel():
                    by_k[request.k][future] = request
        for k, group in by_k.items():
            self._answer_group(group, k)

    def _answer_group(self, group: dict[Future[Answer], Query], k: int) -> None:
        try:
            answers = list(self._live.current.model.answer_all(group.values(), k))
        except Exception as fault:
            for future in group:
                future.set_exception(fault)
            return
        for future, answer in zip(group, answers, strict=True):
            if isinstance(answer, ApirecError):
                future.set_exception(answer)
            else:
                future.set_result(answer)
