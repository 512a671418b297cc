"""The names under which credentials are usually kept. A secret under another name is not found."""

FOLDERS = frozenset((".ssh", ".aws", ".gnupg", ".kube", ".azure", ".password-store"))
PLACES = (
    "/.git/config/",
    "/.docker/config.json/",
    "/.config/gcloud/",
    "/.config/gh/",
    "/.codex/auth.json/",
    "/.devplane/token/",
)
NAMES = frozenset(
    ".env .envrc .netrc _netrc .npmrc .pypirc .pgpass .htpasswd .git-credentials .vault-token "
    ".dockercfg .s3cfg .boto .my.cnf .dev.vars kubeconfig credentials oauth_creds.json".split()
)
ENDINGS = tuple(
    ".env .pem .key .p8 .p12 .pfx .ppk .jks .keystore .kdbx .kubeconfig .tfstate .tfstate.backup "
    ".tfvars".split()
)
STARTS = (".env.", ".env-", ".env_", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519")
DATA_STARTS = tuple(
    "credentials. .credentials. secrets. secret. client_secret service-account service_account "
    "serviceaccount".split()
)
DATA_ENDINGS = (".json", ".yaml", ".yml", ".toml", ".ini", ".xml", ".txt", ".csv", ".enc")
SHARED = frozenset(("example", "sample", "template", "dist", "defaults", "pub"))
# Every path that `is_credential` accepts has a name that matches one of these.
PATTERNS = (
    *FOLDERS,
    *NAMES,
    *(place.split("/")[1] for place in PLACES),
    *(f"*{each}" for each in ENDINGS),
    *(f"{each}*" for each in (*STARTS, *DATA_STARTS)),
)


def is_credential(path: str) -> bool:
    *folders, name = path.lower().rstrip("/").split("/")
    if name in FOLDERS or not FOLDERS.isdisjoint(folders):
        return True
    if "." in path and any(place in f"/{path.lower()}/" for place in PLACES):
        return True
    is_data = name.startswith(DATA_STARTS) and name.endswith(DATA_ENDINGS)
    named = name in NAMES or name.endswith(ENDINGS) or name.startswith(STARTS) or is_data
    return named and SHARED.isdisjoint(name.split("."))
