<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="xmlgate" package="xmlgate" id="0" tests="2" failures="1" errors="0" skipped="0" time="0" timestamp="2027-01-31T12:00:00" hostname="localhost">
    <properties/>
    <testcase name="heavy parcels.xml" classname="xmlgate" time="0">
      <failure type="weight" message="2 errors; the first: kg is &quot;31&quot;; expected at most 30">heavy parcels.xml:2:19: error[weight]: kg is &quot;31&quot;; expected at most 30 (P1, /parcels/parcel[1]/kg)
heavy parcels.xml:4:19: error[weight]: kg is &quot;45&quot;; expected at most 30 (P3, /parcels/parcel[3]/kg)
</failure>
    </testcase>
    <testcase name="unlabelled.xml" classname="xmlgate" time="0"/>
    <system-out>unlabelled.xml:2:3: warning[label]: label is required but missing (P4, /parcels/parcel/label)
</system-out>
    <system-err/>
  </testsuite>
</testsuites>
