"""Rule sets for a run with no rules of the user's. Each is a kind of policy that people write."""

CORPUS = [
    {
        "allow": [
            "Bash(npm test *)",
            "Bash(npm run build)",
            "Bash(make:*)",
            "Bash(cargo * --locked)",
        ]
    },
    {"allow": ["Bash(git commit *)", "Bash(git add:*)", "Bash(python3 *)", "Edit(docs/**)"]},
    {
        "allow": [
            "Bash(rm *)",
            "Bash(cp *)",
            "Bash(mv *)",
            "Bash(mkdir *)",
            "Bash(touch *)",
            "Bash(tee *)",
        ]
    },
    {
        "allow": [
            "Bash(cat *)",
            "Bash(sed *)",
            "Bash(find *)",
            "Bash(awk *)",
            "Bash(jq *)",
            "Bash(grep:*)",
        ]
    },
    {
        "allow": [
            "Bash(git *)",
            "Bash(echo *)",
            "Bash(ls*)",
            "Bash(curl *)",
            "Bash(chmod *)",
            "Bash(cd *)",
        ]
    },
    {
        "allow": [
            "Bash(xargs *)",
            "Bash(env *)",
            "Bash(sudo *)",
            "Bash(timeout *)",
            "Bash(bash *)",
            "Bash(export *)",
        ]
    },
    {
        "allow": ["Bash", "Read(~/shared/**)"],
        "deny": ["Bash(rm -rf *)", "Read(.env)", "Edit(docs/**)"],
    },
    {
        "deny": [
            "Bash(git push --force *)",
            "Bash(sudo:*)",
            "Bash(curl * | sh)",
            "Bash(* --no-verify)",
        ]
    },
    {
        "ask": ["Bash(git push *)", "Bash(docker run:*)", "Bash(deploy)"],
        "allow": ["Bash(git *)", "Bash(docker *)"],
    },
    {
        "deny": [
            "Read(secrets/**)",
            "Read(*.key)",
            "Read(~/.ssh/**)",
            "Read(.env*)",
            "Read(!.env.example)",
        ]
    },
    {
        "deny": ["Edit(/src/**)", "Edit(*.md)", "Edit(//tmp/locked/**)"],
        "ask": ["Edit(config/*)"],
        "allow": ["Edit(**)"],
    },
    {
        "allow": [
            "Edit(src/**)",
            "Edit(/docs/*.md)",
            "Edit(*.txt)",
            "Read(~/shared/**)",
            "Edit(//tmp/**)",
            "Bash(echo *)",
        ]
    },
    {"allow": ["Read", "Edit", "Write", "Grep"], "ask": ["Read(**/lib/**)", "Edit(package.json)"]},
    {
        "deny": [
            "WebFetch(domain:*.internal.example)",
            "Agent(Explore)",
            "Skill(deploy *)",
            "mcp__db__drop",
        ],
        "ask": ["mcp__tracker__create_*", "Bash(run_in_background:true)"],
        "allow": [
            "WebFetch(domain:docs.example)",
            "Skill(lint)",
            "mcp__db",
            "mcp__tracker__*",
            "WebSearch",
        ],
    },
]
