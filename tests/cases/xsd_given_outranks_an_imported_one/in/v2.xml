<top xmlns="urn:core" v2="x"><n xmlns="urn:ext">1</n></top>
