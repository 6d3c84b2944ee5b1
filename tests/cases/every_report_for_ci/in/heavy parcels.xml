<parcels>
  <parcel id="P1"><kg>31</kg><label>a</label></parcel>
  <parcel id="P2"><kg>2</kg><label>b</label></parcel>
  <parcel id="P3"><kg>45</kg><label>c</label></parcel>
</parcels>
