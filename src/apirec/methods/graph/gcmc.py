"""Graph convolutional matrix completion (van den Berg et al., 2017), with one kind of link.

One convolution and a dense layer encode each node, and a bilinear form scores a pair.
"""

from apirec.methods.graph import base, settings


class GcmcSettings(settings.PropagationSettings):
    size: settings.Size = 32
    rate: settings.Rate = 0.03
    l2: settings.L2 = 0.3
    negatives: settings.Negatives = 4
    node_dropout: settings.NodeDropout = 0.3
    message_dropout: settings.MessageDropout = 0.3


class Gcmc(base.GraphMethod[GcmcSettings]):
    settings_type = GcmcSettings
    network = "apirec.methods.graph.networks:GcmcNetwork"
    search_space = settings.DROPOUT_SEARCH
