//! An XSD with an element of each type that a column can get, and documents for it.

pub const XSD: &str = r#"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">
  <xs:simpleType name="Money"><xs:restriction base="xs:decimal">
    <xs:totalDigits value="18"/><xs:fractionDigits value="2"/>
  </xs:restriction></xs:simpleType>
  <xs:simpleType name="Code"><xs:restriction base="xs:integer"><xs:pattern value="\d{4}"/></xs:restriction></xs:simpleType>
  <xs:simpleType name="Empty"><xs:restriction base="xs:string"><xs:length value="0"/></xs:restriction></xs:simpleType>
  <xs:element name="a"><xs:complexType>
    <xs:sequence><xs:element name="r" maxOccurs="unbounded"><xs:complexType>
      <xs:choice minOccurs="0" maxOccurs="unbounded">
        <xs:element name="text" type="xs:string"/>
        <xs:element name="code" type="Code"/>
        <xs:element name="whole" type="xs:integer"/>
        <xs:element name="large" type="xs:unsignedLong"/>
        <xs:element name="money"><xs:complexType><xs:simpleContent><xs:extension base="Money">
          <xs:attribute name="net" type="xs:boolean"/>
        </xs:extension></xs:simpleContent></xs:complexType></xs:element>
        <xs:element name="rate" type="xs:decimal"/>
        <xs:element name="ratio" type="xs:double"/>
        <xs:element name="paid" type="xs:boolean"/>
        <xs:element name="day"><xs:simpleType><xs:union memberTypes="xs:date Empty"/></xs:simpleType></xs:element>
        <xs:element name="clock" type="xs:time"/>
        <xs:element name="local" type="xs:dateTime"/>
        <xs:element name="zoned" type="xs:dateTime"/>
      </xs:choice>
    </xs:complexType></xs:element></xs:sequence>
    <xs:attribute name="sent" type="xs:date"/>
  </xs:complexType></xs:element>
</xs:schema>"#;

/// Each row is a list such as `day=2027-01-31,paid=1`.
pub fn document(rows: &[&str]) -> String {
    let element = |cell: &str| cell.split_once('=').map(|(name, value)| format!("<{name}>{value}</{name}>"));
    let row = |row: &&str| format!("<r>{}</r>", row.split(',').filter_map(element).collect::<String>());
    format!("<a sent='2027-01-01'>{}</a>", rows.iter().map(row).collect::<String>())
}
