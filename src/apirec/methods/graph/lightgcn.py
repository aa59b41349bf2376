"""LightGCN (He et al., 2020): NGCF without weights, activations or the element-wise term."""

from apirec.methods.graph import base, settings


class LightGcnSettings(settings.LayerSettings):
    size: settings.Size = 128
    rate: settings.Rate = 0.1
    l2: settings.L2 = 0.1
    negatives: settings.Negatives = 4
    node_dropout: settings.NodeDropout = 0.0
    message_dropout: settings.MessageDropout = 0.1
    layers: settings.Layers = 3


class LightGcn(base.GraphMethod[LightGcnSettings]):
    settings_type = LightGcnSettings
    network = "apirec.methods.graph.networks:LightGcnNetwork"
    search_space = settings.DROPOUT_SEARCH | {"layers": (2, 3, 4)}
