<parcels>
  <parcel id="P4"><kg>1</kg></parcel>
</parcels>
