"""Matrix factorisation (Koren et al., 2009), trained with BPR (Rendle et al., 2009)."""

from apirec.methods.graph import base, settings


class MfSettings(settings.GraphSettings):
    size: settings.Size = 64
    rate: settings.Rate = 0.03
    l2: settings.L2 = 0.3
    negatives: settings.Negatives = 4


class Mf(base.GraphMethod[MfSettings]):
    settings_type = MfSettings
    network = "apirec.methods.graph.networks:MfNetwork"
    search_space = settings.SEARCH
