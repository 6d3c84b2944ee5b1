sources: {items: items.csv}
template: <list xmlns:g="urn:xmlgate"><item g:each="$items" id="{id}" unit="{unit}"/></list>
schema: list.dtd
output: {valid: list.xml, rejects: rejects.csv}
