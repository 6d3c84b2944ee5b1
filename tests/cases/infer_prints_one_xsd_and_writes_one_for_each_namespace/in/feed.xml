<feed xmlns="urn:feed" xmlns:m="urn:media" xml:lang="en">
<item no="00731"><size>7E10</size><day>2026-03-01</day><m:clip m:length="12"/></item>
<item no="12"><day>2026-03-02</day><size>3</size></item>
</feed>
