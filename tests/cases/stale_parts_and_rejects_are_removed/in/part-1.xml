<old/>
