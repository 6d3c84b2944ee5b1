<?xml version="1.0"?>
<!DOCTYPE shop [<!ELEMENT shop ANY>]>
<shop/>
