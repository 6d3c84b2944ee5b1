sources: {items: items.csv}
template: <list xmlns:g="urn:xmlgate"><item g:each="$items">{name}</item></list>
rules: rules.yaml
max-rejects: 1
output: {valid: list.xml, append: true}
