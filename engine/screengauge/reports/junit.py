"""The gate's verdict as JUnit XML. No verdict is an error, since a skip would look like a pass."""

from xml.etree import ElementTree

from screengauge.gating.judgement import Judgement
from screengauge.reports.plain import printable

_TAGS = {"pass": "system-out", "fail": "failure", "no verdict": "error", "not judged": "skipped"}


def junit(judgement: Judgement) -> bytes:
    verdicts = [check.verdict for check in judgement.checks]
    counts = {
        "tests": len(verdicts),
        "failures": verdicts.count("fail"),
        "errors": verdicts.count("no verdict"),
    }
    attributes = {"name": "screengauge"} | {name: str(number) for name, number in counts.items()}
    root = ElementTree.Element("testsuites", attributes)
    suite = ElementTree.SubElement(root, "testsuite", attributes)
    for check in judgement.checks:
        case = ElementTree.SubElement(
            suite, "testcase", classname="screengauge.gating", name=printable(check.name)
        )
        reason = printable(check.reason)
        detail = {} if check.verdict == "pass" else {"message": reason}
        ElementTree.SubElement(case, _TAGS[check.verdict], detail).text = reason
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))
