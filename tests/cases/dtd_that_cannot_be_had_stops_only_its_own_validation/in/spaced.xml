<!DOCTYPE html PUBLIC "-//Example//DTD Page//EN" "http://example.org/page.dtd">
<html><p>one&nbsp;two</p></html>
