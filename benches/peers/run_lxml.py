"""The whole job as a careful lxml script: join, build, validate each order, route. Run in the data folder."""

import csv
import re
import shutil
import tempfile
from collections import defaultdict
from decimal import Decimal
from xml.sax.saxutils import escape

from lxml import etree

schema = etree.XMLSchema(etree.parse("orders.xsd"))
parser = etree.XMLParser(schema=schema)
email = re.compile(r"[^@\s]+@[^@\s]+\.[a-z]+").fullmatch
HEAD = (
    '<OrderBatch xmlns="urn:example:orders:1"><Header><BatchId>B1</BatchId>'
    "<OrderCount>{}</OrderCount><ControlSum>{}</ControlSum></Header>"
)
TRIAL_HEAD, TAIL = HEAD.format(1, 1), "</OrderBatch>"

lines = defaultdict(list)
with open("lines.csv", encoding="utf-8", newline="") as source:
    rows = csv.reader(source)
    next(rows)
    for order_id, *line in rows:
        lines[order_id].append(line)

count, control_sum, seen = 0, Decimal(0), set[str]()
with (
    open("orders.csv", encoding="utf-8", newline="") as source,
    open("lxml-rejects.csv", "w", encoding="utf-8", newline="") as rejected,
    tempfile.TemporaryFile("w+", encoding="utf-8") as body,
):
    rows, rejects = csv.reader(source), csv.writer(rejected)
    next(rows)
    for row in rows:
        order_id, date, status, name, mail, iban, city, post, country, note, currency, total = row
        own = lines[order_id]
        text = (
            f'<Order id="{order_id}"><Date>{date}</Date><Status>{status}</Status><Customer><Name>{escape(name)}</Name>'
            f"<Email>{escape(mail)}</Email><IBAN>{iban}</IBAN><Address><City>{escape(city)}</City>"
            f"<PostCode>{post}</PostCode><Country>{country}</Country></Address></Customer>"
            + (f"<Note>{escape(note)}</Note>" if note else "")
            + f'<Total currency="{currency}">{total}</Total>'
            + "".join(
                f'<Line no="{n}"><Sku>{s}</Sku><Quantity>{q}</Quantity><Price>{p}</Price></Line>' for n, s, q, p in own
            )
            + "</Order>\n"
        )
        try:
            etree.fromstring(TRIAL_HEAD + text + TAIL, parser)
        except etree.XMLSyntaxError as error:
            rejects.writerow([*row, error.msg])
            continue
        amount = Decimal(total)
        if not (name and email(mail) and len(post) == 5 and order_id not in seen) or amount != sum(
            Decimal(q) * Decimal(p) for _, _, q, p in own
        ):
            rejects.writerow([*row, "content rule"])
            continue
        seen.add(order_id)
        count, control_sum = count + 1, control_sum + amount
        body.write(text)
    body.seek(0)
    with open("lxml-valid.xml", "w", encoding="utf-8") as out:
        out.write(HEAD.format(count, control_sum))
        shutil.copyfileobj(body, out)
        out.write(TAIL)
print(count, control_sum)
