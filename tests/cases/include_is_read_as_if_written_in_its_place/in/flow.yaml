sources:
  orders: orders.csv
  seller: seller.csv
template: template.xml
