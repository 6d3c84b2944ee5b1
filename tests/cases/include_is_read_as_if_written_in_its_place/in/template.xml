<!DOCTYPE Orders [<!ENTITY country "CH">]>
<Orders xmlns="urn:orders" xmlns:p="urn:party" xmlns:g="urn:xmlgate">
  <g:include href="parts/head.xml"/>
  <Order g:each="$orders" id="{id}">
    <Seller><g:include href="parts/party.xml" g:each="$seller"/></Seller>
    <Buyer><g:include href="parts/party.xml"/></Buyer>
  </Order>
</Orders>
