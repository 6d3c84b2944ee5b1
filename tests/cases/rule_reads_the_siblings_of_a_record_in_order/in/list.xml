<all><list>
<h>1</h>
<p>a</p>
<h>2</h>
<p>b</p>
<t>z</t>
</list></all>
