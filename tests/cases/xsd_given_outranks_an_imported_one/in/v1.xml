<top xmlns="urn:core" v1="x"><n xmlns="urn:ext">1</n></top>
