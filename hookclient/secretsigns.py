"""What a text must hold for `secrets` to find anything in it. Few calls do, and they load that."""

# rule: (its prefixes, the least that follows one)
PREFIXED = {
    "github-token": ("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", 20),
    "gitlab-token": ("glpat- glrt- gldt-", 20),
    "aws-access-key": ("AKIA ASIA", 16),
    "model-api-key": ("sk- gsk_ xai- pplx- hf_ r8_", 20),
    "stripe-key": ("sk_live_ sk_test_ rk_live_ whsec_", 16),
    "slack-token": ("xoxb- xoxp- xoxa- xoxs- xapp- hooks.slack.com/services/", 20),
    "google-key": ("AIza ya29. GOCSPX-", 24),
    "registry-token": ("npm_ pypi-AgE dckr_pat_", 27),
    "service-token": ("SG. shpat_ dop_v1_ hvs. lin_api_ sntrys_ glsa_ tskey- AGE-SECRET-KEY-", 24),
    "jwt": ("eyJ", 40),
}
PREFIXES = " ".join([each[0] for each in PREFIXED.values()]).split()
KEYWORDS = (
    "password passwd phrase pass pwd secret token key key_base credentials auth mnemonic"
).split()
# What comes before a secret, by the header or the program that must be on its line.
MARKERS = {
    "bearer": ("bearer ",),
    "authorization": ("authorization: basic ", "authorization: token "),
    "sshpass": ("sshpass -p ",),
    "curl": (" -u ", " --user "),
    "mysql": (" -p",),
    "7z": (" -p",),
    "login": (" -p ",),
    "redis-cli": (" -a ",),
    "ssh-keygen": (" -N ", " -P "),
    "zip": (" -P ",),
    "openssl": ("pass:", " -k "),
    "keytool": ("pass ",),
    "secret set": (" --body ", " -b "),
    "config set": ("Token ", "token ", "password ", "_auth "),
}
# By program, the words with which it reads a secret from its input.
READ_A_SECRET = {
    **dict.fromkeys(("docker", "podman", "helm"), ("--password-stdin",)),
    **dict.fromkeys(("gpg", "gpg2"), ("--passphrase-fd",)),
    **dict.fromkeys(("chpasswd", "passwd", "htpasswd", "smbpasswd", "kinit", "cryptsetup"), ("",)),
    **dict.fromkeys(("wrangler", "gcloud", "fly", "flyctl"), (" secret",)),
    "gh": ("--with-token", " secret set"),
    "vault": (" login",),
    "sudo": ("sudo -S ",),
}
HASHES = (
    "$1$ $2a$ $2b$ $2y$ $5$ $6$ $y$ $apr1$ $scrypt$ $argon2i$ $argon2d$ $argon2id$ pbkdf2_sha256$ "
    "{SHA} {SSHA}"
).split()
SIGNATURES = ("sig=", "signature=", "x-amz-signature=", "x-goog-signature=")
BEFORE_RANDOM, LITERAL = ("authorization: ", "?key=", "&key="), "--from-literal"
# What `secretforms` needs, besides a hash or a call.
OF_FORMS = ("pass", "_pwd", "mnemonic", "seed_phrase", "identified by", "sig=", "signature=")
OF_CALLS = (
    "login(",
    "signin(",
    "sign_in(",
    "auth",
    "credential",
    "pw(",
    "connect",
    "sqli(",
    "pdo(",
)
WORDS = (*KEYWORDS, "cookie", "sudo -s", "kinit", "cryptsetup", "vault login", *OF_FORMS[-3:])


def has_sign(text: str) -> bool:
    low = text.lower()
    for word in WORDS:  # a third cheaper than `any`, and every call comes here
        if word in low:
            return True
    for program, markers in MARKERS.items():
        if program in low and any(each.lower() in low for each in markers):
            return True
    if ("(" in text or "$" in text or "{" in text) and has_form(text, low):
        return True
    return has_prefix(text) or ("://" in text and "@" in text)


def has_form(text: str, low: str) -> bool:
    is_call = "(" in text and any(map(low.__contains__, OF_CALLS))
    is_marked = any(map(low.__contains__, (*OF_FORMS, *BEFORE_RANDOM, LITERAL)))
    return is_call or is_marked or any(map(text.__contains__, HASHES))


def has_prefix(text: str) -> bool:
    return any(map(text.__contains__, PREFIXES))
