<A>
  <B>{nmae}</B>
</A>
