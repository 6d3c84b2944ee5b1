<!-- first -->
<?xml-model href="n.nvdl"?>
<n/>
