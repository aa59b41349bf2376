"""The threads that call the model, so that the event loop stays free to accept and refuse."""

import asyncio
import os
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress

from starlette.exceptions import HTTPException

from apirec.errors import ApirecError
from apirec.query import Answer, Query
from apirec.requests import OperationsRequest, PlanRequest, RecommendRequest, TaskRequest
from apirec.server.live import LiveModel, Served

_MAX_BATCH = 8  # more saves little, and would leave the other threads nothing to take
_MAX_WAITING = 256
_MAX_WAITING_LONG = 16
_LLM_THREADS = 8  # they wait on the network
# A request past these sizes, in characters of text or in needs, is long work.
_LONG_TEXT = 2_000
_LONG_PLAN_TEXT = 400  # also for operations: both rank each phrase
_LONG_PLAN_NEEDS = 8
# A short query lets go of Python's lock dozens of times, and beside long work it waits this long
# to get it back. Python's own 5 ms would add up to a hundred times the query's work.
_SWITCH_SECONDS = 0.0002


class Pools:
    """A pool for each length of work, so that a short query never queues behind a long one."""

    def __init__(self, live: LiveModel) -> None:
        sys.setswitchinterval(_SWITCH_SECONDS)
        # The encoder runs outside Python's lock and the rest inside, so more threads only contend.
        self.short = WorkerPool(live, min(max(os.process_cpu_count() or 1, 2), 4), _MAX_WAITING)
        self.long = WorkerPool(live, 1, _MAX_WAITING_LONG)
        self.batches = WorkerPool(live, 1, _MAX_WAITING_LONG)
        has_llm = live.current.model.engine.llm is not None
        self._llm = WorkerPool(live, _LLM_THREADS, 4 * _LLM_THREADS) if has_llm else None

    def choose(self, request: TaskRequest) -> WorkerPool:
        """The pool for a request of this size."""
        needs = getattr(request, "needs", [])
        if self._llm and isinstance(request, PlanRequest) and not needs:
            return self._llm
        phrases = [getattr(request, "text", ""), *needs, *getattr(request, "constraints", [])]
        by_phrase = isinstance(request, PlanRequest | OperationsRequest)
        longest = _LONG_PLAN_TEXT if by_phrase else _LONG_TEXT
        long = sum(map(len, phrases)) > longest or len(needs) > _LONG_PLAN_NEEDS
        return self.long if long else self.short

    async def answer(self, request: TaskRequest) -> Answer:
        """As `Recommender.run`, on the right pool."""
        return await self.choose(request).answer(request)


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
