<?xml-model href="n.xsd"?>
<?xml-model href="./n.sch"?>
<?xml-model href="gone.xsd" group="draft"?>
<n>11.0</n>
