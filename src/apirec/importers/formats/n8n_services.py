"""Which service an n8n node, or the host of a request, stands for."""

import re
from functools import lru_cache

from apirec.importers.entries import Link
from apirec.importers.tidy import spell_out
from apirec.text.hosts import domain, host_and_path, site
from apirec.text.names import name_key
from apirec.text.secrets import looks_random

# Nodes that steer a workflow, reshape data or speak a bare protocol.
_CORE = frozenset(
    """aggregate aitransform code comparedatasets compression converttofile cron crypto datatable
    datetime debughelper dynamiccredentialcheck e2etest e2etestpolling editimage emailreadimap
    emailsend error evaluation executecommand executeworkflow executiondata extractfromfile filter
    form ftp function functionitem git html htmlextract ical icalendar if interval itemlists jwt
    ldap limit localfile manual markdown mcpclient merge messageanagent movebinarydata n8n
    n8ntrainingcustomerdatastore n8ntrainingcustomermessenger noop readbinaryfile readbinaryfiles
    readpdf readwritefile removeduplicates renamekeys respondtowebhook rssfeedread schedule
    sendemail set simulate sort splitinbatches splitout spreadsheetfile sse ssh start stickynote
    stopanderror summarize switch timesaved totp wait webhook workflow writebinaryfile
    xml""".split()  # noqa: SIM905
)
_AI_CORE = re.compile(
    r"agent|chain|chat$|code$|document(?!Github)|guardrails|informationExtractor|manualChat|mcp"
    r"|memory(Buffer|Manager|ChatRetriever)|modelSelector|outputParser|retriever|sentimentAnalysis"
    r"|text(Classifier|Splitter)|tool(Calculator|Code|Executor|Think|VectorStore|Workflow)"
    r"|vectorStoreInMemory"
)
_AI_ROLE = re.compile(
    r"^(lmChat|lmOpen(?=Hugging)|lm|embeddings|(chatHubV|v)ectorStore|memory|reranker|tool|document)"
    r"|(Chat|Insert|Load|Loader|Assistant|Inference)$"
)
_VARIANT = re.compile(r"(?<=.)(?:Trigger|HitlTool|Tool|Node|V\d)+$")

# Names that splitting the node's type at its capitals would get wrong.
_SPELLINGS = """ActiveCampaign, AWS Bedrock, AWS Lambda, AWS S3, AWS SES, Azure OpenAI, BambooHR,
    CircleCI, ClickUp, CoinGecko, DeepL, DeepSeek, ElevenLabs, GitHub, GitLab, Google BigQuery,
    HubSpot, Jotform, LinkedIn, Microsoft OneDrive, Microsoft SharePoint, Microsoft SQL, MongoDB,
    MySQL, NASA, NocoDB, OpenAI, OpenRouter, OpenWeatherMap, PagerDuty, PayPal, PostHog, QuickBooks,
    RabbitMQ, SendGrid, SerpApi, ServiceNow, WhatsApp, WooCommerce, WordPress, YouTube"""
_NAMES = {name_key(name): name.strip() for name in _SPELLINGS.split(",")} | {
    "azurestorage": "Azure Blob Storage",
    "cal": "Cal.com",
    "facebook": "Facebook Graph API",
    "facebookgraph": "Facebook Graph API",
    "facebookgraphapi": "Facebook Graph API",
    "googlegenerativelanguage": "Google Gemini",
    "googlegmail": "Gmail",
    "googlepalm": "Google Gemini",
    "googleyoutube": "YouTube",
    "gsuiteadmin": "Google Workspace Admin",
    "hubapi": "HubSpot",
    "line": "LINE Messaging",
    "microsoftentra": "Microsoft Entra ID",
    "mistral": "Mistral AI",
    "mistralai": "Mistral AI",
    "mistralcloud": "Mistral AI",
    "monday": "Monday.com",
    "mondaycom": "Monday.com",
    "mongodbatlas": "MongoDB",
    "myshopify": "Shopify",
    "pgvector": "Postgres",
    "sendinblue": "Brevo",
    "xaigrok": "xAI",
}
# How a node's name differs from the one that its provider uses.
_OTHER_NAMES = (
    ("^AWS ", "Amazon "),
    ("^(Google Firebase|Microsoft) ", ""),
    ("$", " AI"),
    ("^Google Cloud ", "Google "),
    (" (IO|CRM|Software|Cloud)$", ""),
)
# Services that give each customer a host of their own.
_TENANT_DOMAINS = frozenset(
    """atlassian.net bamboohr.com freshdesk.com mailchimp.com make.com myshopify.com n8n.cloud
    okta.com pinecone.io pipedream.net pipedrive.com qdrant.io salesforce.com service-now.com
    slack.com supabase.co zapier.com zendesk.com""".split()  # noqa: SIM905
)
_REGION = re.compile(r"(api-)?(us|eu|ap|uk|ca|au|sa)(\d+|-[a-z]+-?\d)?|api|www|p")


@lru_cache(4096)
def node_service(package: str, kind: str) -> Link | None:
    kind = _VARIANT.sub("", kind)
    if package.endswith("n8n-nodes-langchain"):
        if _AI_CORE.match(kind):
            return None
        kind = _AI_ROLE.sub("", kind)
    if not name_key(kind) or name_key(kind) in _CORE:
        return None
    name = _name(kind)
    others = {re.sub(*change, name) for change in _OTHER_NAMES} - {name}
    return Link(name=name, aliases=tuple(sorted(others)), service=True)


@lru_cache(4096)
def host_service(url: str) -> Link | None:
    # An expression may stand for any part of the URL; what is left of the host may be enough.
    url = re.sub(r"\{\{.*?\}\}|\{\w+\}", "*", url.removeprefix("=").strip(), flags=re.S)
    tenant = re.match(r"https?://[\w*.-]*\*[\w-]*\.(?=[\w-]+\.)", url)
    url = f"https://{url[tenant.end() :]}" if tenant else url
    host, path = host_and_path(re.sub(r"(?<=[a-z])\*|\s.*", "/", url, flags=re.S))
    if (
        "://" not in url
        or not re.search("[a-z]", host)
        or re.search(r"\byour[-_.]|your[a-z]*(domain|site|company)", host)
    ):
        return None
    owner = domain(host)
    labels = [] if owner in _TENANT_DOMAINS else site(host).removesuffix(owner).split(".")[:-1]
    labels = [label for label in labels if not (_REGION.fullmatch(label) or looks_random(label))]
    brand = owner.partition(".")[0]
    if site(host) != (kept := ".".join([*labels, owner])):
        host = kept
    if brand == "googleapis":  # many services, named in the host or else in the path
        brand, labels = "google", labels or re.findall("^(?:/upload)?/([a-z]{1,20})/", path)
        if not labels:
            return None
        host = f"{labels[0]}.{owner}"
    return Link(name=_name(" ".join([brand, *reversed(labels)])), service=True, host=host)


def _name(identifier: str) -> str:
    spelt = " ".join(word[:1].upper() + word[1:] for word in spell_out(identifier).split())
    spelt = re.sub(r"\b(Ai|Api|Aws|Crm|Db|Io|Pdf|Sql)\b", lambda word: word[0].upper(), spelt)
    return _NAMES.get(name_key(identifier), spelt)
