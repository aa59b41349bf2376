"""A graph convolutional network (Kipf and Welling, 2017), scored by its last layer."""

from apirec.methods.graph import base, settings


class GcnSettings(settings.LayerSettings):
    size: settings.Size = 128
    rate: settings.Rate = 0.03
    l2: settings.L2 = 1.0
    negatives: settings.Negatives = 1
    node_dropout: settings.NodeDropout = 0.1
    message_dropout: settings.MessageDropout = 0.3
    layers: settings.Layers = 2


class Gcn(base.GraphMethod[GcnSettings]):
    settings_type = GcnSettings
    network = "apirec.methods.graph.networks:GcnNetwork"
    search_space = settings.DROPOUT_SEARCH | {"layers": (1, 2, 3)}
