"""One CSV row per order line, with two fields of its order, by lxml's iterparse. Run in the data folder."""

import csv

from lxml import etree

N = "{urn:example:orders:1}"
with open("lxml-lines.csv", "w", encoding="utf-8", newline="") as out:
    rows = csv.writer(out, lineterminator="\n")
    rows.writerow(["order", "date", "sku", "quantity", "price"])
    for _, order in etree.iterparse("clean.xml", tag=N + "Order"):
        order_id, date = order.get("id"), order[0].text
        rows.writerows(
            (order_id, date, line[0].text, line[1].text, line[2].text) for line in order.iterchildren(N + "Line")
        )
        order.clear()
        while order.getprevious() is not None:
            del order.getparent()[0]
