from pathlib import Path

from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QAbstractButton

from servers.pages import pdf


def test_a_pdf_claim_gives_its_page_and_opens_the_saved_file_offline(analyst, world, monkeypatch):
    content = pdf(["", f"{world.fact} Norvik Pumps has plants in Bergen and Gdansk."])
    world.pages.add("/annual", content, "application/pdf")
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toLocalFile()) or True)
    window = analyst.launch()
    analyst.ask(world.question)
    report = analyst.finished_report()
    world.stop()

    claim = report.draft.claims[0]
    assert report.verdict(claim).passages[0].page_number == 2
    analyst.view.go_to(claim.id)
    [button] = [each for each in window.evidence.findChildren(QAbstractButton) if "saved PDF" in each.text()]
    analyst.until(button.isVisible)
    analyst.click(button)
    analyst.until(lambda: opened)
    assert Path(opened[0]).read_bytes() == content
