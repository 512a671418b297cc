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
}
WORDS = (*KEYWORDS, "cookie", "sudo -s")


def has_sign(text: str) -> bool:
    low = text.lower()
    for word in WORDS:  # a third cheaper than `any`, and every call comes here
        if word in low:
            return True
    for program, markers in MARKERS.items():
        if program in low and any(each.lower() in low for each in markers):
            return True
    return has_prefix(text) or ("://" in text and "@" in text)


def has_prefix(text: str) -> bool:
    return any(map(text.__contains__, PREFIXES))
