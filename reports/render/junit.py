"""A check as JUnit XML, for CI. It has a failure or an error exactly if the check exits with other than 0."""

import re
from xml.etree import ElementTree

from ...results.check.derive import deciding
from ...results.check.record import CheckResult
from ...results.stored import failed_stage
from ..pages.check import evidence_of

NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit(result: CheckResult) -> str:
    suite = ElementTree.Element("testsuite", name=result.title, timestamp=f"{result.run.timestamp:%Y-%m-%dT%H:%M:%S}")

    def case(name: str) -> ElementTree.Element:
        group = f"{result.benchmark.name}.{result.platform.name}"
        return ElementTree.SubElement(suite, "testcase", name=name, classname=group, time="0")

    if error := result.error:
        stage = failed_stage(result.phases) or "start"
        stopped = ElementTree.SubElement(case(stage), "error", type=error.code, message=error.message)
        stopped.text = f"{error.likely_cause}\n{error.action}"
    for each in result.summary.per_query if result.summary else ():
        element = case(each.query)
        if each.status == "right":
            if result.summary and each.query in result.summary.now_passing:
                ElementTree.SubElement(element, "system-out").text = "Listed as a known failure, but now right."
        elif each.known or not each.failed:
            message = f"{'known failure, ' * each.known}{each.status}: {each.cause}"
            ElementTree.SubElement(element, "skipped", message=message)
        else:
            tag = "failure" if each.status == "wrong" else "error"
            failure = ElementTree.SubElement(element, tag, type=each.status, message=each.detail.partition("\n")[0])
            failure.text = evidence_of(
                deciding(result.attempts, each.query), result.benchmark.parameter_names(each.query)
            )
    tags = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    suite.attrib.update({name: str(len(suite.findall(tag))) for name, tag in tags.items()}, time="0")
    suites = ElementTree.Element("testsuites")
    suites.append(suite)
    ElementTree.indent(suites)
    text = NOT_IN_XML.sub(lambda found: ascii(found[0])[1:-1], ElementTree.tostring(suites, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'
