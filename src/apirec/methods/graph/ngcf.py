"""Neural graph collaborative filtering (Wang et al., 2019), as the NGCF paper applies it to APIs.

A message from a neighbour holds its vector and their element-wise product, and a node's final
vector joins the outputs of all layers.
"""

from apirec.methods.graph import base, settings


class NgcfSettings(settings.LayerSettings):
    size: settings.Size = 64
    rate: settings.Rate = 0.01
    l2: settings.L2 = 0.3
    negatives: settings.Negatives = 4
    node_dropout: settings.NodeDropout = 0.0
    message_dropout: settings.MessageDropout = 0.3
    layers: settings.Layers = 1


class Ngcf(base.GraphMethod[NgcfSettings]):
    settings_type = NgcfSettings
    network = "apirec.methods.graph.networks:NgcfNetwork"
    search_space = settings.DROPOUT_SEARCH | {"layers": (1, 2, 3)}
