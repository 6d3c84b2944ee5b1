<mine/>
