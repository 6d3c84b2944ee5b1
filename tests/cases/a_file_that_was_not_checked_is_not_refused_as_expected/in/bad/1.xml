<a xmlns='urn:a' a='1'/>
