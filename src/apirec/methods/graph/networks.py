"""The six networks. Rows are the apps and then the APIs; equations are the NGCF paper's."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from apirec.arrays import Arrays, Floats, Indices, Sparse
from apirec.methods.graph.ops import Dropout, Symmetric, pair_products, take_rows, unit_rows
from apirec.methods.graph.sampling import Batch
from apirec.methods.graph.settings import GraphSettings, LayerSettings, PropagationSettings

LEAK = 0.2
SPREAD = 0.1
"""The standard deviation of new embeddings."""


class Network[S: GraphSettings](nn.Module, ABC):
    """The base network. All random draws come from `rng`, so a seed holds on any device."""

    def __init__(
        self, links: Sparse, settings: S, rng: np.random.Generator, device: torch.device
    ) -> None:
        super().__init__()
        self.settings, self.device, self._rng = settings, device, rng
        self.apps = links.shape[0]
        # Eqs. 1 and 2.
        self.embeddings = self._parameter(rng.normal(0, SPREAD, (sum(links.shape), settings.size)))
        self.build(links)

    def build(self, links: Sparse) -> None:
        """Add whatever the network has besides its embeddings."""

    @abstractmethod
    def forward(self) -> Tensor:
        """The final vector of every app and API."""

    def scores(self, batch: Batch) -> Tensor:
        """Eq. 11, for each of the batch's APIs."""
        return pair_products(self(), batch.apps[:, None], batch.apis + self.apps)

    @torch.no_grad()
    def arrays(self) -> Arrays:
        """What scoring needs, without dropout."""
        vectors = _copy(self.eval()())
        self.train()
        return {"apps": vectors[: self.apps], "apis": vectors[self.apps :]}

    def weights(self, *shape: int) -> nn.Parameter:
        """Glorot's uniform start for matrices of the last two sizes."""
        bound = np.sqrt(6 / sum(shape[-2:]))
        return self._parameter(self._rng.uniform(-bound, bound, shape))

    def _parameter(self, values: Floats) -> nn.Parameter:
        return nn.Parameter(torch.as_tensor(values, dtype=torch.float32, device=self.device))


class MfNetwork(Network[GraphSettings]):
    def forward(self) -> Tensor:
        return self.embeddings


class NeuMfNetwork(Network[GraphSettings]):
    """NeuMF: half of each embedding feeds the weighted product, and half the perceptron."""

    def build(self, links: Sparse) -> None:
        self.width = width = self.settings.size // 2
        self.product_weights = self._parameter(np.ones(self.settings.size - width))
        self.first, self.second = self.weights(2, width, width), self.weights(width, width)
        self.biases = self._parameter(np.zeros((2, width)))
        self.output = self.weights(width, 1)

    def forward(self) -> Tensor:
        # The first layer is a sum of an app's part and an API's, so it is applied once a node.
        apps, apis = self.embeddings.tensor_split([self.apps])
        width = self.width
        app_parts = [apps[:, :width] @ self.first[0], apps[:, width:] * self.product_weights]
        api_parts = [apis[:, :width] @ self.first[1] + self.biases[0], apis[:, width:]]
        return torch.cat([torch.cat(app_parts, 1), torch.cat(api_parts, 1)])

    def scores(self, batch: Batch) -> Tensor:
        inputs, factors = (part.contiguous() for part in self().tensor_split([self.width], 1))
        apps, apis = batch.apps[:, None], batch.apis + self.apps
        hidden = (take_rows(inputs, apps) + take_rows(inputs, apis)).relu_()
        hidden = (hidden @ self.second + self.biases[1]).relu_()
        return pair_products(factors, apps, apis) + (hidden @ self.output)[..., 0]

    def arrays(self) -> Arrays:
        head = {"second": self.second, "bias": self.biases[1], "output": self.output[:, 0]}
        return super().arrays() | {name: _copy(part) for name, part in head.items()}


class Propagation[P: PropagationSettings](Network[P]):
    """A network that passes messages along the links."""

    self_loops: ClassVar[bool] = False

    def build(self, links: Sparse) -> None:
        settings, (nodes, size) = self.settings, self.embeddings.shape
        self._laplacian = Symmetric.laplacian(links, self.device, self.self_loops)
        self._nodes = Dropout(settings.node_dropout, nodes, self._rng, self.device)
        self._messages = Dropout(settings.message_dropout, nodes * size, self._rng, self.device)

    def laplacian(self) -> Symmetric:
        """Node dropout: for one step, some nodes send nothing to their neighbours."""
        if self.training and self._nodes:
            return self._laplacian.scale_columns(self._nodes.mask(len(self.embeddings)))
        return self._laplacian

    def drop(self, messages: Tensor) -> Tensor:
        """Message dropout: some entries of what each node received are zeroed."""
        if self.training and self._messages:
            return messages * self._messages.mask(*messages.shape)
        return messages


class NgcfNetwork(Propagation[LayerSettings]):
    def build(self, links: Sparse) -> None:
        super().build(links)
        layers, size = self.settings.layers, self.settings.size
        self.w1, self.w2 = self.weights(layers, size, size), self.weights(layers, size, size)

    def propagate(self, nodes: Indices | None = None) -> list[Tensor]:
        """Eq. 8: the embeddings, then each layer's output, for some nodes or all."""

        def wanted(table: Tensor) -> Tensor:
            return table if nodes is None else take_rows(table, nodes)

        laplacian, layers = self.laplacian(), []
        own: Tensor = self.embeddings
        for w1, w2 in zip(self.w1, self.w2, strict=True):
            layers.append(wanted(own))
            received = laplacian @ own
            if len(layers) == len(self.w1):  # no later layer reads the other nodes
                own, received = layers[-1], wanted(received)
            messages = ((received + own) @ w1).addmm_(received * own, w2)
            own = self.drop(functional.leaky_relu_(messages, LEAK))
        return [*layers, own]

    def forward(self, nodes: Indices | None = None) -> Tensor:
        # Eq. 10, with each layer scaled to unit length: the paper omits that, but recall needs it.
        first, *layers = self.propagate(nodes)
        return torch.cat([first, *map(unit_rows, layers)], 1)

    def scores(self, batch: Batch) -> Tensor:
        if batch.apis.size > len(self.embeddings):  # it touches most nodes anyway
            return super().scores(batch)
        rows = np.column_stack([batch.apps, batch.apis + self.apps])
        nodes, places = np.unique(rows, return_inverse=True)
        places = places.reshape(rows.shape)
        return pair_products(self(nodes), places[:, :1], places[:, 1:])


class GcnNetwork(Propagation[LayerSettings]):
    self_loops = True

    def build(self, links: Sparse) -> None:
        super().build(links)
        self.w = self.weights(self.settings.layers, self.settings.size, self.settings.size)

    def forward(self) -> Tensor:
        laplacian = self.laplacian()
        vectors: Tensor = self.embeddings
        for depth, w in enumerate(self.w):
            vectors = self.drop(laplacian @ (vectors.relu() if depth else vectors)) @ w
        return vectors


class GcmcNetwork(Propagation[PropagationSettings]):
    """GCMC: nodes have one-hot inputs, so the embeddings are the convolution's weights."""

    def build(self, links: Sparse) -> None:
        super().build(links)
        size = self.settings.size
        self.dense, self.bilinear = self.weights(size, size), self.weights(size, size)

    def forward(self) -> Tensor:
        hidden = self.drop((self.laplacian() @ self.embeddings).relu())
        apps, apis = (hidden @ self.dense).tensor_split([self.apps])
        return torch.cat([apps @ self.bilinear, apis])


class LightGcnNetwork(Propagation[LayerSettings]):
    def forward(self) -> Tensor:
        laplacian = self.laplacian()
        layer: Tensor = self.embeddings
        total = layer
        for _ in range(self.settings.layers):
            layer = self.drop(laplacian @ layer)
            total = total + layer
        return total / (self.settings.layers + 1)


def _copy(tensor: Tensor) -> Floats:
    return tensor.numpy(force=True).copy()
