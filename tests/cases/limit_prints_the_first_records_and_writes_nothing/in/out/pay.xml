<earlier/>
