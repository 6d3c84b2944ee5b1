"""invoices/ has sound UBL invoices of 1 to 12 lines, which pass the project's small UBL schema and its Schematron."""

from pathlib import Path
from random import Random
from xml.sax.saxutils import escape

from .facts import Facts
from .values import NAMES, date, money

UBL = "urn:oasis:names:specification:ubl:schema:xsd"
VAT = "<cac:TaxScheme><cbc:ID>VAT</cbc:ID></cac:TaxScheme>"


def amount(name: str, cents: int) -> str:
    return f'<cbc:{name}Amount currencyID="EUR">{money(cents)}</cbc:{name}Amount>'


def category(name: str, rate: int) -> str:
    return f"<cac:{name}><cbc:ID>S</cbc:ID><cbc:Percent>{rate}</cbc:Percent>{VAT}</cac:{name}>"


def party(role: str, rng: Random) -> str:
    return f"""<cac:Accounting{role}Party>
    <cac:Party>
      <cac:PostalAddress>
        <cbc:StreetName>Am Anger {rng.randint(1, 99)}</cbc:StreetName>
        <cbc:CityName>Erfurt</cbc:CityName>
        <cbc:PostalZone>99084</cbc:PostalZone>
        <cac:Country><cbc:IdentificationCode>DE</cbc:IdentificationCode></cac:Country>
      </cac:PostalAddress>
      <cac:PartyTaxScheme><cbc:CompanyID>DE{rng.randrange(10**9):09}</cbc:CompanyID>{VAT}</cac:PartyTaxScheme>
      <cac:PartyLegalEntity>
        <cbc:RegistrationName>{escape(rng.choice(NAMES))}</cbc:RegistrationName>
      </cac:PartyLegalEntity>
    </cac:Party>
  </cac:Accounting{role}Party>"""


def invoice(number: int, rng: Random) -> str:
    lines, bases = "", dict[int, int]()
    for line in range(1, rng.randint(1, 12) + 1):
        quantity, price, rate = rng.randint(1, 20), rng.randint(50, 99999), rng.choice([7, 19])
        bases[rate] = bases.get(rate, 0) + quantity * price
        lines += f"""
  <cac:InvoiceLine>
    <cbc:ID>{line}</cbc:ID>
    <cbc:InvoicedQuantity unitCode="H87">{quantity}</cbc:InvoicedQuantity>
    {amount("LineExtension", quantity * price)}
    <cac:Item>
      <cbc:Name>Article {rng.randrange(10**6)}</cbc:Name>
      {category("ClassifiedTaxCategory", rate)}
    </cac:Item>
    <cac:Price>{amount("Price", price)}</cac:Price>
  </cac:InvoiceLine>"""
    taxes = {rate: (base * rate + 50) // 100 for rate, base in bases.items()}
    subtotals = "".join(
        f"\n    <cac:TaxSubtotal>{amount('Taxable', bases[rate])}{amount('Tax', tax)}"
        f"{category('TaxCategory', rate)}</cac:TaxSubtotal>"
        for rate, tax in taxes.items()
    )
    net, tax = sum(bases.values()), sum(taxes.values())
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<Invoice xmlns="{UBL}:Invoice-2"
         xmlns:cac="{UBL}:CommonAggregateComponents-2"
         xmlns:cbc="{UBL}:CommonBasicComponents-2">
  <cbc:CustomizationID>urn:cen.eu:en16931:2017</cbc:CustomizationID>
  <cbc:ID>2026-{number}</cbc:ID>
  <cbc:IssueDate>{date(rng)}</cbc:IssueDate>
  <cbc:DueDate>2027-01-31</cbc:DueDate>
  <cbc:InvoiceTypeCode>380</cbc:InvoiceTypeCode>
  <cbc:DocumentCurrencyCode>EUR</cbc:DocumentCurrencyCode>
  <cbc:BuyerReference>PO-{rng.randrange(10**4)}</cbc:BuyerReference>
  {party("Supplier", rng)}
  {party("Customer", rng)}
  <cac:TaxTotal>
    {amount("Tax", tax)}{subtotals}
  </cac:TaxTotal>
  <cac:LegalMonetaryTotal>
    {amount("LineExtension", net)}
    {amount("TaxExclusive", net)}
    {amount("TaxInclusive", net + tax)}
    {amount("Payable", net + tax)}
  </cac:LegalMonetaryTotal>{lines}
</Invoice>
"""


def invoices(folder: Path, count: int, rng: Random) -> Facts:
    (folder / "invoices").mkdir()
    facts = Facts(records=count)
    for number in range(count):
        facts.xml_bytes += (folder / "invoices" / f"{number:04}.xml").write_bytes(invoice(number, rng).encode())
    return facts
