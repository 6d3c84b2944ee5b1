<a xmlns='urn:a'/>
