"""A small model-written drive, apart from the one in eval/."""

import pytest

from tts_rag import Index, Pipeline

FILES = {
    "policies/expenses-2021.md": "# Expense rules\n\n"
    "Taxi rides are refunded up to 30 euros a trip.",
    "wiki/taxis.md": "---\ndate: 2021-09-01\n---\n# Taxis\n\nYou can claim at most 30 euros for a "
    "taxi. Keep the receipt.",
    "wiki/newcomers.md": "---\ndate: 2026-02-01\n---\n# For newcomers\n\nWelcome aboard. The firm "
    "pays back cab fares of up to 30 euros.",
    "policies/expenses.md": "# Expense rules\n\nValid from 1 March 2025.\n\n"
    "Taxi rides are refunded up to 55 euros a trip.",
    "people/germany/leave.md": "# Urlaub\n\nAlle Beschäftigten erhalten 29 Urlaubstage im Jahr.",
    "people/japan/leave.md": "# 休暇\n\n従業員には毎年18日の有給休暇が与えられます。",
    "people/canada/leave.md": "# Vacation\n\nEmployees get 22 days of paid vacation a year.",
    "products/Tern/warranty.md": "# Warranty\n\nWe cover the Tern for 2 years after purchase.",
    "products/Osprey/warranty.md": "# Warranty\n\nWe cover the Osprey for 5 years after purchase.",
    "people/notice.md": "# Resigning\n\n## Interns\n\nThe notice period is 7 days.\n\n"
    "## Managers\n\nThe notice period is 90 days.",
    "it/handbook.md": "# IT handbook\n\n## Printing\n\n1. Pick the queue.\n2. Badge at the printer."
    "\n\n## Connecting to the VPN\n\n"
    + "\n".join(
        f"{number}. {step}. Wait until the window confirms it before you go any further."
        for number, step in enumerate(
            (
                "Install the tunnel client from the portal",
                "Open the client and choose Add profile",
                "Enter the gateway name",
                "Sign in with your staff account",
                "Approve the prompt on your phone",
                "Tick Remember this device",
                "Press Connect",
                "Check that the padlock turns green",
            ),
            start=1,
        )
    )
    + "\n\n## Monitors\n\nEach desk has 2 monitors.\n\n## Backups\n\nLaptops are backed up every "
    "night at 23:00.",
    "garage/rules.md": "# Staff garage\n\nThe garage has 140 parking spaces. A monthly parking "
    "permit costs 45 euros. Vehicles may be at most 2.1 metres high. Electric cars charge for "
    "free on level 3.",
    "garage/faq.md": "# Parking questions\n\nYou pay 45 euros a month for your parking permit. "
    "There is room for 140 cars in the garage.",
    "garage/flyer.md": "# Park with us\n\nOur garage offers 140 parking spaces. A parking permit "
    "costs 12 euros a month. The garage is closed on Sundays. No vehicle over 2.1 metres high "
    "may enter.",
}


@pytest.fixture(scope="package")
def drive(tmp_path_factory):
    root = tmp_path_factory.mktemp("company") / "drive"
    for name, text in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, "utf-8")
    with Index.build(root) as index:
        yield index


@pytest.fixture(scope="package")
def ask(drive):
    return Pipeline(drive).answer
