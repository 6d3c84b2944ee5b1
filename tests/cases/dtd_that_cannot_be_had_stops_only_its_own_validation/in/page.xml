<!DOCTYPE html PUBLIC "-//Example//DTD Page//EN" "http://example.org/page.dtd">
<html><p>one</p><p>two</p></html>
